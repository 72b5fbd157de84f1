# Unsupervised sentiment transfer (Section 4.6). Set data.root to Li et al.'s data/yelp.
extends: style
data: {layout: sentiment, source: negative, target: positive}
train: {steps: 1000, batch_tokens: 200, lr: 1e-4, unlabeled_every: 4}
decode: {beam: 10, length_penalty: 2}
