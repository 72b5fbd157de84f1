# What earned its cost on validation data: made-up pairs in place of the discriminator and cycle losses.
discriminator: {kind: lm}
loss: {forward_weight: 0.8, disc_weight: 0, cycle_weight: 0}
train: {noised: 5000, back_translated: 8000, self_trained: 2000}
