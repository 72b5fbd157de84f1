"""The log-linear weights that give the best BLEU."""
