"""Heads: small networks that are fitted on the features of any backbone. Training and the audit share them."""
