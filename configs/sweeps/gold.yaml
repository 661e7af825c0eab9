# GOLD's β and λ_c on MNIST. The goal is scored on validation images, never on the test set.
method: grid
metric: {name: val/capacity, goal: maximize}
parameters:
  model.beta: {values: [0, 0.5, 1, 2]}
  model.lambda_c: {values: [0, 0.01, 0.1, 0.5]}
command:
  - vegan
  - fit
  - --config=configs/gold/mnist-reweighted.yaml
  - --data.validation=true
  - --wandb=vegan
  - ${args}
