# Unsupervised sentiment transfer (Section 4.6). `restyle fetch yelp` downloads the corpus.
extends: style
data: {root: data/yelp, layout: sentiment, domain: yelp, source: negative, target: positive}
# No sentence is seen twice, so there is no need for dropout.
train: {steps: 1000, back_translated: 12000, batch_tokens: 130, lr: 1.5e-4, dropout: 0, unlabeled_every: 4}
decode: {beam: 10, rejoin: null}
