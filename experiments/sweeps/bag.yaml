# The slides' parameter plot: the bag's threshold and the reordering window. 62 is no limit on a sentence.
method: grid
metric: {name: valid/bleu, goal: maximize}
parameters:
  decode.threshold: {values: [0.02, 0.05, 0.15, 0.4]}
  decode.target_window: {values: [2, 5, 10, 62]}
command:
  - ${env}
  - restyle
  - train
  - bow-maxent
  - data.layout=sample
  - data.source=zh
  - data.target=en
  - run.dir=runs/sweep-bag
  - run.shared=runs/sweep-bag/shared
  - ${args_no_hyphens}
