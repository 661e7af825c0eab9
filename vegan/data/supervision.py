"""Which labels training may see."""

import torch
from torch import Tensor

from vegan.data.source import Source
from vegan.errors import InputError
from vegan.maths.turns import in_turns


def choose_known(source: Source, candidates: Tensor, wanted: float | None) -> Tensor:
    """A mask over all rows. `candidates` are the training rows, in a random order.

    `wanted` is a share of them below 1, and a count from 1 up. The classes take turns.
    """
    known = source.rows.labelled
    if wanted is None or (wanted == 1 and isinstance(wanted, float)):
        return known
    count = int(wanted) if wanted >= 1 else round(wanted * len(candidates))
    candidates = candidates[known[candidates]]
    kinds = torch.tensor(source.schema.layout.labels.classes) > 0
    labels = torch.cat(
        [source.rows.labels[candidates][:, kinds], torch.zeros(len(candidates), 1)], 1
    )
    groups = labels.unique(dim=0, return_inverse=True)[1]
    least = int(groups.max()) + 1
    if not least <= count <= len(candidates):
        raise InputError(
            f"--data.labelled {wanted} keeps {count:,} labels, but {source.name} needs at least "
            f"{least:,} and has {len(candidates):,}"
        )
    known = torch.zeros_like(known)
    known[candidates[in_turns(groups)[:count]]] = True
    return known if source.revealed is None else known | source.revealed
