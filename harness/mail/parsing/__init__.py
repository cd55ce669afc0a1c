"""Reading an address: spotting names, places and postal codes in its lines."""
