"""Back-off n-gram models, their estimation and their files, and bags of n-grams."""
