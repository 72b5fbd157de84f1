"""A file as prose to change, between parts that stay."""
