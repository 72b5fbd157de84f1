# Detoxifying, on ParaDetox (Logacheva et al. 2022) with all its rewrites. `restyle fetch paradetox` downloads it.
extends: style
data: {root: data/paradetox, source: toxic, target: neutral}
# A sentence has up to three rewrites, so one pass over the pairs is more than one over the sentences.
train: {epochs: 1}
