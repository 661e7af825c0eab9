"""Which unlabelled rows are most worth labelling."""

from typing import Literal

import torch
from torch import Tensor

from vegan.maths.gold import entropy
from vegan.nets.class_critic import ClassCritic

Query = Literal["gold", "entropy", "random"]


def choose_queries(
    critic: ClassCritic, outputs: Tensor, k: int, by: Query, rng: torch.Generator | None = None
) -> tuple[Tensor, Tensor]:
    """The k highest scores, from the top down, and their rows. The critic is in `eval` mode."""
    if by == "random":
        scores = torch.rand(len(outputs), generator=rng)
    elif by == "entropy":
        scores = entropy(critic.head.class_logits(critic.score(outputs)))
    else:
        scores = critic.head.unlabelled(critic.score(outputs)).total
    top = scores.topk(min(k, len(scores)))
    return top.values, top.indices
