"""The GOLD estimator of log p_data(x, c) − log p_g(x, c) (Mo et al., 2019), from logits.

ℓ is the real/fake logit, s the log-softmax of a sample's class, and H the class head's entropy.
"""

from typing import NamedTuple

import torch
from torch import Tensor


class Gold(NamedTuple):
    """The two terms of Eq. 1, with one value a sample."""

    marginal: Tensor
    conditional: Tensor

    @property
    def total(self) -> Tensor:
        return self.marginal + self.conditional


def generated(logit: Tensor, class_logits: Tensor, classes: Tensor) -> Gold:
    """Eq. 2 for generated samples: ℓ + s."""
    return Gold(logit, of_class(class_logits.log_softmax(1), classes))


def real(logit: Tensor, class_logits: Tensor, classes: Tensor) -> Gold:
    """Eq. 2 for real samples: ℓ − s."""
    return Gold(logit, -of_class(class_logits.log_softmax(1), classes))


def unlabelled(logit: Tensor, class_logits: Tensor) -> Gold:
    """The real form's expectation over the predicted class: ℓ + H."""
    return Gold(logit, entropy(class_logits))


def balance(gold: Gold) -> Tensor:
    """The factor that gives the conditional term the spread of the marginal one, over this set."""
    return gold.marginal.std(correction=0) / gold.conditional.std(correction=0).clamp(min=1e-3)


def balanced(gold: Gold, factor: Tensor | None = None) -> Gold:
    return Gold(gold.marginal, gold.conditional * (balance(gold) if factor is None else factor))


def example_weights(gold: Tensor, beta: float) -> Tensor:
    """sign(d)·|d|^β, detached. β = 0 means no re-weighting, not weights of ±1."""
    gold = gold.detach()
    return gold.sign() * gold.abs() ** beta if beta else torch.ones_like(gold)


def acceptance_logit(gold: Tensor, log_m: Tensor) -> Tensor:
    """logit(r) for r = min(1, exp(d − log M)), without leaving log space."""
    log_r = (gold - log_m).clamp(max=-1e-6)
    return log_r - (-log_r.expm1()).log()


def entropy(class_logits: Tensor) -> Tensor:
    return -expected(class_logits.log_softmax(1), class_logits)


def expected(by_class: Tensor, class_logits: Tensor) -> Tensor:
    return (class_logits.softmax(1) * by_class).sum(1)


def of_class(by_class: Tensor, classes: Tensor) -> Tensor:
    return by_class.gather(1, classes[:, None])[:, 0]
