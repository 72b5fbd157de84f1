"""Typed configs, presets, run folders and W&B."""
