# The baseline cGAN of the paper's Section 6 and Appendix B. Values are as printed, unless marked.
model:
  class_path: WassersteinCGAN
  init_args:
    generator: PaperGenerator
    generator_args: {width: 128}
    critic: BarronCritic
    critic_args: {features: 2048, width: 128, penalty: 0.0}
    lr: 1.0e-4
    critic_lr: 1.0e-3
    betas: [0.9, 0.999]  # assumed: the paper says only "Adam"
    critic_steps: 1  # assumed
    weight_decay: 0
    warmup: 0
    decay: 0
    averaging: 0
    keep_best: false
data:
  class_path: Synthetic
  init_args:
    rows: 64000
    dimension: 128
    batch_size: 512
trainer:
  max_epochs: 3000
  log_every_n_steps: 500
  callbacks:
    - class_path: TruthCurve
