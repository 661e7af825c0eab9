# The paper's experiment (Section 6), for `vegan study`: Table 1 and Figures 1 and 2.
models:
  ve-cgan: ve-cgan.yaml
  baseline: baseline.yaml
  past-t-star:  # Figure 1(a) trains on to 3,000 epochs
    config: ve-cgan.yaml
    trainer.callbacks: [TruthCurve, {class_path: StopAtTStar, init_args: {stop: false}}]
    grid: {data.rows: 64000, data.dimension: 128}
grid:
  data.rows: [1000, 2000, 4000, 8000, 16000, 32000, 64000]
  data.dimension: [4, 8, 16, 32, 64, 128]
seeds: 20
