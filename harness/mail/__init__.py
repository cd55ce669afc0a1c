"""The foreign-mail classifier."""
