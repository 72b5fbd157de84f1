# Every translation model in one log-linear search: the best translator. Set data.root, data.source and data.target.
kind: combined
