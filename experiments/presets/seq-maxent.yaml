# Sequential MaxEnt translation: a target phrase for each source position. Set data.root, data.source and data.target.
kind: seq-maxent
