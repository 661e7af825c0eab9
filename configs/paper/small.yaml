# A corner of the paper's grid that suits a laptop, with CcGAN and vegan's default beside it.
models:
  default: {data: Synthetic}
  ccgan: {model: CcGAN, data: Synthetic}
  ve-cgan: ve-cgan.yaml
  baseline: baseline.yaml
grid:
  data.rows: [1000, 4000]
  data.dimension: [4, 128]
seeds: 3
