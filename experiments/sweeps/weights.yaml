# w_disc and w_cycle of Eq. 7.
method: grid
metric: {name: valid/bleu, goal: maximize}
parameters:
  recipe: {value: paper}
  loss.disc_weight: {values: [0.1, 0.3, 1.0]}
  loss.cycle_weight: {values: [0.2, 0.6, 1.0]}
command:
  - ${env}
  - restyle
  - train
  - demo
  - run.dir=runs/sweep-weights
  - discriminator.shared=runs/discriminators
  - ${args_no_hyphens}
