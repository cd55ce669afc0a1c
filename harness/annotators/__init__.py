"""Several people's answers: how well they agree, how often each is wrong, and the truth that they point to."""
