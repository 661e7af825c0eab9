# The run that two-cores-active.yaml varies: 10, 20 and then 30 labels.
model:
  class_path: GoldACGAN
  init_args:
    generator: ConvGenerator
    critic_args: {residual: false}
    betas: [0.0, 0.99]
    weight_decay: 0
    guidance: 0
    muon: 0
    decay: 0.5
    consistency: 0
data:
  class_path: Torchvision
  init_args: {name: MNIST, root: data, batch_size: 64, labelled: 10}
trainer:
  max_steps: 750
  callbacks:
    - class_path: ActiveLearning
      init_args: {rounds: 3, k: 10, looks: 1, capacity_steps: 150}
judge: {capacity_steps: 500}
