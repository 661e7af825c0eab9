# Re-weighting and rejection with vegan's own networks, at a budget that suits a laptop.
# "acgan" is the poster's head and loss; "default" is the 2K-way head with the exact critic.
models:
  acgan: {config: short.yaml, model.head: acgan, model.exact_weight: 0, judge.rejection: [0.1, 0.5]}
  acgan-reweighted: {config: short.yaml, model.head: acgan, model.exact_weight: 0, model.beta: 1}
  default: {config: short.yaml, judge.rejection: [0.1, 0.5]}
  default-reweighted: {config: short.yaml, model.beta: 1}
seeds: 3
