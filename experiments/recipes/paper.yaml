# Table 3, "Ours": the LM discriminator, mutual information and the cycle loss.
discriminator: {kind: lm}
loss: {forward_weight: 0.8, disc_weight: 1, cycle_weight: 0.6}
train: {noised: 0, back_translated: 0, self_trained: 0}
