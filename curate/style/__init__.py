"""Handwriting style, from the images alone: a vector for each item, the graph of like hands, and its groups."""
