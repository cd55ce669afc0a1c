"""From the evidence on a piece to its country, a confidence, and accept or reject."""
