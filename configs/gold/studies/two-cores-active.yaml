# Active learning with vegan's own networks, at a budget that suits a laptop.
models:
  gold: {config: short-active.yaml, trainer.callbacks.query: gold}
  entropy: {config: short-active.yaml, trainer.callbacks.query: entropy}
  random: {config: short-active.yaml, trainer.callbacks.query: random}
seeds: 3
