# Table 2: the same with partial labels.
models:
  svhn-baseline: ../svhn-baseline.yaml
  svhn-reweighted: ../svhn-reweighted.yaml
  cifar10-baseline: ../cifar10-baseline.yaml
  cifar10-reweighted: ../cifar10-reweighted.yaml
grid:
  data.labelled: [0.01, 0.05, 0.1, 0.2, 0.5, 1.0]
seeds: 5  # assumed
