"""Pixels: decoding, telling ink from paper, finding and cropping lines, and distorting. It knows no store."""
