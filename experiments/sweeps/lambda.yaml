# Figure 2: the forward weight of Eq. 6.
method: grid
metric: {name: valid/bleu, goal: maximize}
parameters:
  recipe: {value: paper}
  loss.forward_weight: {values: [0.5, 0.6, 0.7, 0.8, 0.9, 1.0]}
command:
  - ${env}
  - restyle
  - train
  - demo
  - run.dir=runs/sweep-lambda
  - discriminator.shared=runs/discriminators
  - ${args_no_hyphens}
