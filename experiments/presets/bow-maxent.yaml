# Bag-of-words MaxEnt translation, with no word alignment. Set data.root, data.source and data.target.
kind: bow-maxent
