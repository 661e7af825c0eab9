# The run that two-cores-active.yaml varies: 10, 20 and then 30 labels.
model: {class_path: GoldACGAN}
data:
  class_path: Torchvision
  init_args: {name: MNIST, root: data, labelled: 10}
trainer:
  max_steps: 750
  callbacks:
    - class_path: ActiveLearning
      init_args: {rounds: 3, k: 10, looks: 1, capacity_steps: 150}
judge: {capacity_steps: 500}
