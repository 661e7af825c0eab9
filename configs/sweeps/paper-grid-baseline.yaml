# The paper's grid for its baseline. It measures; nothing is chosen by the goal.
method: grid
metric: {name: test/L, goal: minimize}
parameters:
  data.rows: {values: [1000, 2000, 4000, 8000, 16000, 32000, 64000]}
  data.dimension: {values: [4, 8, 16, 32, 64, 128]}
  seed_everything: {values: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19]}
command:
  - vegan
  - fit
  - --config=configs/paper/baseline.yaml
  - --wandb=vegan
  - ${args}
