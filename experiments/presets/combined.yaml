# Every translation model in one log-linear search: the best of the four. Set data.root, data.source and data.target.
kind: combined
