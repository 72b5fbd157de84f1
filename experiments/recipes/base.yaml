# Table 3, "Ours Base": a plain fine-tune in one direction.
discriminator: {kind: lm}
loss: {forward_weight: 1, disc_weight: 0, cycle_weight: 0}
train: {noised: 0, back_translated: 0, self_trained: 0}
