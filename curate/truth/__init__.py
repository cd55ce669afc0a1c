"""What changes the truth in a store: import, corrections, and aliases."""
