"""Error rates, detection and matching, with intervals over units."""
