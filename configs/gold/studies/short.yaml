# The run that two-cores.yaml varies.
model:
  class_path: GoldACGAN
  init_args:
    generator: ConvGenerator
    critic_args: {residual: false}
    betas: [0.0, 0.99]
    weight_decay: 0
    guidance: 0
    moment_share: 0
    muon: 0
    decay: 0.5
    consistency: 0
data:
  class_path: Torchvision
  init_args: {name: FashionMNIST, root: data, batch_size: 64}
trainer: {max_steps: 800}
judge: {capacity_steps: 800}
