# Chawla and Yang's GYAFC setup, selected and tested on Entertainment & Music. Set data.root.
extends: style
recipe: paper
data: {layout: gyafc, domain: em, source: informal, target: formal}
model: {name: facebook/bart-large-cnn}
discriminator: {width: 256, vocabulary: 16000, lr: 1e-3, batch_tokens: 2048, max_steps: 20000}
train:
  steps: 40000
  batch_tokens: 256  # their 64 tokens, accumulated 4 times
  lr: 3e-5
  warmup: 0.0125  # 500 steps
  clip: 0.1
  reverse_share: 1
  unlabeled_every: 1
  unlabeled_start: 0.0125
  freeze_embeddings: false
  rank: null
  shortlist: null
  validations: 20
  checkpoint_minutes: 15
decode: {beam: 10, length_penalty: 2, prune: null, fidelity: 0, coverage: 0, shortlist: null, precision: fp32, protect: false, rejoin: null}
