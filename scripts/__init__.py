"""Programs that fit what curate ships. They are not installed."""
