"""IWSLT: its releases, its text files, and a speech recogniser's lattices."""
