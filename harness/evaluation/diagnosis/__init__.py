"""A run's scores and failures: which stage lost what, and what to work on."""
