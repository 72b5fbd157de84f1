"""One reader for each corpus, as it is distributed, and for a user's own files."""
