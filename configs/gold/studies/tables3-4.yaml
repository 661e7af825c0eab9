# Tables 3 and 4: rejection sampling from the baseline models, at each quantile p.
models:
  mnist: {config: ../mnist-baseline.yaml, judge.rejection: [0.1]}
  fashion-mnist: {config: ../fashion-mnist-baseline.yaml, judge.rejection: [0.1]}  # assumed
  svhn: {config: ../svhn-baseline.yaml, judge.rejection: [0.5]}  # assumed
  cifar10: {config: ../cifar10-baseline.yaml, judge.rejection: [0.1, 0.3, 0.5, 0.7, 0.9]}  # Table 3 takes 0.5
  stl10: {config: ../stl10-baseline.yaml, judge.rejection: [0.5]}  # assumed
  lsun: {config: ../lsun-baseline.yaml, judge.rejection: [0.5]}  # assumed
seeds: 5  # assumed
