# Finite-state translation, from your own folder or table. Set data.root, data.source and data.target.
kind: fst
