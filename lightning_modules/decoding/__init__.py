"""From a trained generator and a line of text to its rewrite."""
