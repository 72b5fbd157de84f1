# Formality, on the sample that ships in the package, in a few minutes on a CPU.
extends: style
data: {layout: sample, source: informal, target: formal}
discriminator: {epochs: 0.7, batch_tokens: 512}
# So short a run cannot overfit, so it needs no dropout, and it leaves the model more inclined to invent.
train: {epochs: 1.5, noised: 1500, self_trained: 0, batch_tokens: 200, dropout: 0, reverse_share: 0.12, validations: 1}
decode: {beam: 6, prune: 4, fidelity: 0.5, coverage: 0.6, length_penalty: 1}
