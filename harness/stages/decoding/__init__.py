"""From frames to text, with a language model of the training texts."""
