"""The features of a piece, and Naive Bayes over them."""
