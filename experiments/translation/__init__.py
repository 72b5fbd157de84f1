"""A translation run: data, training, tuning and scoring."""
