"""A style-transfer run: data, training, tuning and scoring."""
