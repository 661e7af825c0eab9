# Figure 4: active learning against other queries. Only MNIST's schedule is known to us.
models:
  gold: {config: ../mnist-active.yaml, trainer.callbacks.query: gold}
  entropy: {config: ../mnist-active.yaml, trainer.callbacks.query: entropy}
  random: {config: ../mnist-active.yaml, trainer.callbacks.query: random}
seeds: 5  # assumed
