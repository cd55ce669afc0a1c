"""The stages of reading: detect, segment, recognize, order."""
