# The GOLD poster's active learning on MNIST (Figure 4): 10 to 18 labels.
model:
  class_path: GoldACGAN
  init_args:
    generator: PosterGenerator
    generator_args: {latent: 100}
    critic_args: {poster: true}
    head: acgan
    lambda_c: 0.01
    beta: 0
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
    name: MNIST
    root: data
    size: 32
    batch_size: 128
    labelled: 10
trainer:
  callbacks:
    - class_path: ActiveLearning
      init_args:
        query: gold
        rounds: 5
        k: 2
        epochs: 100
        validation: 100
        looks: 10  # assumed
judge: {capacity_steps: 3160}
