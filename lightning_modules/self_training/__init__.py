"""Training on the generator's own best rewrites of unlabeled text."""
