"""Which rows each member trains on, is chosen by and is tested on, and which labels it sees."""

from dataclasses import dataclass

import torch
from torch import Tensor

from vegan.data.source import Source
from vegan.errors import InputError
from vegan.maths.seeds import stream
from vegan.maths.turns import in_turns

VALID_SHARE, MAX_VALID_ROWS = 0.1, 1000
# Shared among the members. Where the model loses its test rows for good, it gives up half.
TEST_SHARE, MAX_TEST_ROWS = 0.2, 2000


@dataclass(frozen=True)
class Split:
    """Row numbers, in one tensor a member. A member's three sets never share a row or a group.

    Attributes:
        shared_test: Whether no member saw any test row, so that the whole model can be scored.
    """

    train: list[Tensor]
    valid: list[Tensor]
    test: list[Tensor]
    shared_test: bool


def split_rows(source: Source, members: int, validate: bool, seed: int) -> Split:
    """Members hold out different folds, so together they train on all but a shared test set."""
    rng = stream(seed, "split")
    rows = len(source.rows)
    groups = torch.arange(rows) if source.groups is None else source.groups
    count = int(groups.max()) + 1
    if count < 3:
        kind = "rows" if source.groups is None else "different values of --data.split_by"
        raise InputError(f"{source.name}: at least 3 {kind} are needed, not {count}")
    order = torch.arange(count) if source.ordered else torch.randperm(count, generator=rng)
    sizes = groups.bincount()
    if not source.ordered and 2 * sizes.max() > rows:  # without this group, little would be left
        order = order[order != sizes.argmax()]
    count = len(order)
    shared = source.ordered or members == 1 or count < 4 * members

    def sized(share: float, most: int) -> int:
        return max(1, round(count * min(share, most / rows)))

    folds = 2 if shared else members
    tested = sized(TEST_SHARE / folds, MAX_TEST_ROWS // folds) if source.test is None else 0
    validated = sized(VALID_SHARE, MAX_VALID_ROWS) if validate else 0
    shuffled = torch.randperm(rows, generator=rng)
    split = Split([], [], [], shared or source.test is not None)
    for member in range(members):
        turning = count - tested if shared else count
        turn = torch.cat([order[:turning].roll(member * turning // members), order[turning:]])
        roles = torch.zeros(len(sizes), dtype=torch.long)
        roles[turn[count - tested - validated :]] = 1
        roles[turn[count - tested :]] = 2
        by_row = roles[groups[shuffled]]
        if source.groups is None and source.schema.has_class_label:
            _train_on_every_class(by_row, source.rows.labels[shuffled, 0])
        for role, sets in enumerate((split.train, split.valid, split.test)):
            sets.append(shuffled[by_row == role])
    return split


def _train_on_every_class(roles: Tensor, classes: Tensor) -> None:
    """Give back a class whose few labelled rows were all held out."""
    lost = ~classes.isnan() & ~torch.isin(classes, classes[roles == 0])
    if all((roles[~lost] == role).any() for role in roles.unique()):
        roles[lost] = 0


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
