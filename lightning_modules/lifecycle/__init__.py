"""What any Trainer asks of the modules: to be built from a corpus, scheduled, tested and saved."""
