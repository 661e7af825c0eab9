# How the error of vegan's default falls with N, on the paper's law.
models:
  default: {data: Synthetic}
grid:
  data.rows: [1000, 4000, 16000, 64000]
  data.dimension: [4, 128]
seeds: 3
