"""What changes the truth in a store: import, corrections, aliases and purge."""
