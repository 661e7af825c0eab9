# The GOLD poster's example re-weighting on SVHN (Table 1).
model:
  class_path: GoldACGAN
  init_args:
    generator: PosterGenerator
    generator_args: {latent: 100}
    critic_args: {poster: true}
    head: acgan
    lambda_c: 0.1
    beta: 1
    reweight_from: 0.5
    exact_weight: 0
    consistency: 0
    uniform_classes: true  # assumed
    lr: 2.0e-4
    critic_lr: 2.0e-4
    betas: [0.5, 0.999]
    weight_decay: 0
    decay: 0
    averaging: 0
    keep_best: false
data:
  class_path: Torchvision
  init_args:
    name: SVHN
    root: data
    size: 32
    batch_size: 128
trainer:
  max_epochs: 200  # assumed
  callbacks: [CapacityCurve]
judge: {capacity_steps: 3160}
