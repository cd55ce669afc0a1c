"""Training the whole handwriting network. Only this package needs PyTorch, and what it makes is read without it."""
