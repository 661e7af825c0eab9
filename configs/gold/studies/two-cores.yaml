# Re-weighting and rejection with plain convolutional networks, at a budget that suits a laptop.
# "acgan" is the poster's head and loss; "2k" is the 2K-way head with the exact critic.
models:
  acgan: {config: short.yaml, model.head: acgan, model.exact_weight: 0, judge.rejection: [0.1, 0.5]}
  acgan-reweighted: {config: short.yaml, model.head: acgan, model.exact_weight: 0, model.beta: 1}
  2k: {config: short.yaml, judge.rejection: [0.1, 0.5]}
  2k-reweighted: {config: short.yaml, model.beta: 1}
seeds: 3
