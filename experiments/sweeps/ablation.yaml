# Table 3's recipes, over three seeds.
method: grid
metric: {name: valid/bleu, goal: maximize}
parameters:
  seed: {values: [1, 2, 3]}
  recipe: {values: [base, cnn, lm, lm-mmi, paper]}
command:
  - ${env}
  - restyle
  - train
  - demo
  - run.dir=runs/sweep-ablation
  - discriminator.shared=runs/discriminators
  - ${args_no_hyphens}
