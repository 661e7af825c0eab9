# The paper's VE-cGAN at other bandwidths and stopping times. The goal is against the true law.
method: grid
metric: {name: truth/sliced_w2, goal: minimize}
parameters:
  data.bandwidth: {values: [0.04, 0.08, 0.17, 0.34]}  # the paper's rate gives 0.17
  trainer.callbacks.constant: {values: [25, 50, 100, 200]}  # t* is this times N^(1/4) epochs
command:
  - vegan
  - fit
  - --config=configs/paper/ve-cgan.yaml
  - --data.rows=1000
  - --data.dimension=4
  - --wandb=vegan
  - ${args}
