"""Which unlabelled rows are most worth labelling."""

from typing import Literal

import torch
from torch import Tensor

from vegan.maths.gold import entropy
from vegan.maths.turns import in_turns
from vegan.nets.class_critic import ClassCritic

Query = Literal["gold", "gold-by-class", "entropy", "random"]


def choose_queries(
    critic: ClassCritic, outputs: Tensor, k: int, by: Query, rng: torch.Generator | None = None
) -> tuple[Tensor, Tensor]:
    """The k highest scores, from the top down, and their rows. The critic is in `eval` mode.

    Under "gold-by-class" the predicted classes take turns, so that none gets all the queries.
    """
    if by == "random":
        scores = torch.rand(len(outputs), generator=rng)
    else:
        head_scores = critic.score(outputs)
        logits = critic.head.class_logits(head_scores)
        scores = entropy(logits) if by == "entropy" else critic.head.unlabelled(head_scores).total
    ranked = scores.argsort(descending=True)
    if by == "gold-by-class":
        ranked = ranked[in_turns(logits.argmax(1)[ranked])[:k].sort().values]
    return scores[ranked[:k]], ranked[:k]
