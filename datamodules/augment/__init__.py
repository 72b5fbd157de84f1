"""Pairs made from unlabeled text: by noise, and by swapping the phrases that carry a style."""
