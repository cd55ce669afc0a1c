"""Finding faults in the truth, and settling them."""
