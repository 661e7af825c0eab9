"""From a trained model and held-out rows to metrics, a verdict and a report."""

from vegan.judging.judge import Judge
