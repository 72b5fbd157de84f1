# Unsupervised sentiment transfer (Section 4.6). `restyle fetch yelp` downloads the corpus.
extends: style
data: {root: data/yelp, layout: sentiment, domain: yelp, source: negative, target: positive}
train: {steps: 1000, batch_tokens: 200, lr: 1e-4, unlabeled_every: 4}
decode: {beam: 10, length_penalty: 2}
