"""Compiled CPU kernels, each behind a plain Python function."""
