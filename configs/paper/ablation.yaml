# The paper adds a vicinity, a penalty and t* at once. This gives the baseline each one alone.
models:
  baseline: baseline.yaml
  vicinity:
    config: ve-cgan.yaml
    model.critic_args: {penalty: 0}
    trainer.callbacks: [TruthCurve]
  penalty:
    config: baseline.yaml
    model.critic_args: {penalty: 1}
  t-star:
    config: baseline.yaml
    trainer.callbacks: [TruthCurve, StopAtTStar]
  ve-cgan: ve-cgan.yaml
  past-t-star:
    config: ve-cgan.yaml
    trainer.callbacks: [TruthCurve, {class_path: StopAtTStar, init_args: {stop: false}}]
grid:
  data.rows: 1000
  data.dimension: 4
seeds: 3
