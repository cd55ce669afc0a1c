"""What changes and queries the truth in a store: import, corrections, history and purge."""
