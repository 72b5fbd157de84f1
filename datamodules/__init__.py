"""Corpus readers, and the DataModule that batches what they read."""
