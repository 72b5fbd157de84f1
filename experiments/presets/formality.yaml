# The formaliser that ships in the package, from the large sample beside it.
extends: style
data: {layout: sample, root: formality, source: informal, target: formal}
# No sentence is seen twice in the same form, so there is no need for dropout.
train: {rank: 32, lr: 1.5e-4, epochs: 2, batch_tokens: 300, dropout: 0, reverse_share: 0.15, noised: 0, self_trained: 0, roughened: 20000}
# Chosen by audits of real text, where BLEU on the tidy sample would choose bolder values.
decode: {beam: 4, length_penalty: 1, fidelity: 0.3, coverage: 0.2, negation: 2, caution: 0.55, respell: true}
