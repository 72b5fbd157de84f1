# Table 3, "w/ LM + MMI".
discriminator: {kind: lm}
loss: {forward_weight: 0.8, disc_weight: 1, cycle_weight: 0}
train: {noised: 0, back_translated: 0, self_trained: 0}
