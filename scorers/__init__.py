"""Scores for system outputs, each with a signature."""
