# Active learning with plain convolutional networks, at a budget that suits a laptop.
models:
  gold: {config: short-active.yaml, trainer.callbacks.query: gold}
  entropy: {config: short-active.yaml, trainer.callbacks.query: entropy}
  random: {config: short-active.yaml, trainer.callbacks.query: random}
  gold-by-class: {config: short-active.yaml, trainer.callbacks.query: gold-by-class}
  acgan-gold: {config: short-active.yaml, model.head: acgan, trainer.callbacks.query: gold}
  acgan-random: {config: short-active.yaml, model.head: acgan, trainer.callbacks.query: random}
seeds: 3
