# Table 1: example re-weighting against the baseline, on six sets.
models:
  mnist-baseline: ../mnist-baseline.yaml
  mnist-reweighted: ../mnist-reweighted.yaml
  fashion-mnist-baseline: ../fashion-mnist-baseline.yaml
  fashion-mnist-reweighted: ../fashion-mnist-reweighted.yaml
  svhn-baseline: ../svhn-baseline.yaml
  svhn-reweighted: ../svhn-reweighted.yaml
  cifar10-baseline: ../cifar10-baseline.yaml
  cifar10-reweighted: ../cifar10-reweighted.yaml
  stl10-baseline: ../stl10-baseline.yaml
  stl10-reweighted: ../stl10-reweighted.yaml
  lsun-baseline: ../lsun-baseline.yaml
  lsun-reweighted: ../lsun-reweighted.yaml
seeds: 5  # assumed
