# What earned its cost on validation data: made-up pairs and back-translation, without the discriminator.
discriminator: {kind: lm}
loss: {forward_weight: 0.8, disc_weight: 0, cycle_weight: 0}
train: {noised: 5000, back_translated: 0}
