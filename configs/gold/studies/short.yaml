# The run that two-cores.yaml varies.
model: {class_path: GoldACGAN}
data:
  class_path: Torchvision
  init_args: {name: FashionMNIST, root: data}
trainer: {max_steps: 800}
judge: {capacity_steps: 800}
