"""The networks that a generator can be built on."""
