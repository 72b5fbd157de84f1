"""One-vs-other L1 logistic regression."""
