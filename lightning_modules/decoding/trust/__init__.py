"""Whether an output can be trusted: edit by edit, and as a whole."""
