# The peak learning rate.
method: grid
metric: {name: valid/bleu, goal: maximize}
parameters:
  train.lr: {values: [1.0e-5, 3.0e-5, 1.0e-4, 2.0e-4]}
command:
  - ${env}
  - restyle
  - train
  - demo
  - run.dir=runs/sweep-lr
  - discriminator.shared=runs/discriminators
  - ${args_no_hyphens}
