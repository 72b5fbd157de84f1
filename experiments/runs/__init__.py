"""What every run has: its folder, its log, its checkpoints and its Trainer."""
