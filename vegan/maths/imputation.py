"""Imputing missing values, for fits that need complete rows. Training never sees them."""

import torch
from torch import Tensor

from vegan.maths.seeds import stream

ROUNDS, RIDGE = 10, 1e-3


def impute(features: Tensor, outputs: Tensor, numbers: int) -> Tensor:
    """Stochastic EM under a Gaussian model of both, for the first `numbers` columns of outputs.

    A missing value gets its linear prediction from the rest of its row, plus an observed row's
    residual, so spread and correlations survive. A one-hot gets the observed shares.
    """
    missing = outputs.isnan()
    if not missing.any():
        return outputs
    means = outputs.nanmean(0).nan_to_num()
    rows = torch.cat([torch.where(missing, means, outputs), features], 1).double()
    rng = stream("imputation")
    incomplete = (missing.any(0) & ~missing.all(0))[:numbers].nonzero()[:, 0].tolist()
    for _ in range(ROUNDS):
        precision = (rows.T.cov(correction=0) + RIDGE * torch.eye(rows.shape[1])).inverse()
        centre = rows.mean(0)
        for column in incomplete:
            weights, lost = precision[column] / precision[column, column], missing[:, column]
            residuals = rows @ weights - centre @ weights
            picks = torch.randint(int((~lost).sum()), (int(lost.sum()),), generator=rng)
            rows[lost, column] += residuals[~lost][picks] - residuals[lost]
    return rows[:, : outputs.shape[1]].float()
