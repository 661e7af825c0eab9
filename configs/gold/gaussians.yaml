# The GOLD poster's 2-D example: six Gaussians in two classes.
# Assumed: where they lie, the networks (vegan's own for tables) and the length.
model:
  class_path: GoldACGAN
  init_args:
    head: acgan
    lambda_c: 0.1
    beta: 0
    reweight_from: 0.5
    exact_weight: 0
    uniform_classes: true  # assumed
    lr: 2.0e-4
    critic_lr: 2.0e-4
    betas: [0.5, 0.999]
    decay: 0
    averaging: 0
    keep_best: false
data:
  class_path: Synthetic
  init_args:
    law: gaussians
    rows: 1000
    batch_size: 128
trainer:
  max_steps: 5000  # assumed
  callbacks: [CapacityCurve]
judge: {capacity_steps: 3160}
