"""Finding the destination address on a whole piece."""
