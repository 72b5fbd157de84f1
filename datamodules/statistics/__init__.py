"""Tables counted from a corpus, which are kept with its model."""
