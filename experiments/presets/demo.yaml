# Formality, on the sample that ships in the package: every loss, in a few minutes on a CPU.
extends: style
data: {layout: sample, source: informal, target: formal}
discriminator: {epochs: 1, batch_tokens: 512}
train: {epochs: 1, batch_tokens: 256, reverse_share: 0.12, unlabeled_every: 25, validations: 1}
