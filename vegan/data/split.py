"""Which rows each member trains on, is chosen by and is tested on, and which labels it sees."""

from dataclasses import dataclass

import torch
from torch import Tensor

from vegan.data.groups import Groups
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
    rng, rows = stream(seed, "split"), len(source.rows)
    groups = source.groups or Groups(torch.arange(rows))
    if (total := int(groups.ids.max()) + 1) < 3:
        kind = "rows" if source.groups is None else "different values of --data.split_by"
        raise InputError(f"{source.name}: at least 3 {kind} are needed, not {total}")
    order = _group_order(groups, rng)
    count, scorable = len(order), _scorable(order, groups)
    shared = groups.kind != "random" or members == 1 or count < 4 * members
    shared |= source.reserved and scorable < members
    folds = 2 if shared else members
    tested = _sized(count, TEST_SHARE / folds, MAX_TEST_ROWS // folds / rows)
    tested = 0 if source.test is not None or groups.kind == "blocks" else tested
    if source.reserved and not shared:
        tested = min(tested, scorable // members)
        order = _dealt_to_folds(order, members, tested)
    most = VALID_SHARE if groups.kind == "blocks" else MAX_VALID_ROWS / rows
    validated = _sized(count, VALID_SHARE, most) if validate else 0
    shuffled = torch.randperm(rows, generator=rng)
    split = Split([], [], [], shared or source.test is not None)
    for member in range(members):
        turning = count - tested if shared else count
        turn = torch.cat([order[:turning].roll(member * turning // members), order[turning:]])
        roles = torch.zeros(total, dtype=torch.long)
        roles[turn[count - tested - validated :]] = 1
        roles[turn[count - tested :]] = 2
        by_row = roles[groups.ids[shuffled]]
        if source.groups is None and source.schema.has_class_label:
            _train_on_every_class(by_row, source.rows.labels[shuffled, 0])
        for role, sets in enumerate((split.train, split.valid, split.test)):
            sets.append(shuffled[by_row == role])
    return split


def never_scored(rows: int, groups: Groups | None, seed: int) -> Tensor:
    """A mask of the rows that are no test rows of a `reserved` source, whatever its members."""
    groups = groups or Groups(torch.arange(rows))
    order = _group_order(groups, stream(seed, "split"))
    if groups.kind == "blocks" or len(order) < 2:
        return torch.ones(rows, dtype=torch.bool)
    return ~torch.isin(groups.ids, order[-_scorable(order, groups) :])


def _group_order(groups: Groups, rng: torch.Generator) -> Tensor:
    """The groups that may be held out. The last are the first to go."""
    sizes = groups.ids.bincount()
    if groups.kind == "latest":
        return torch.arange(len(sizes))
    order = torch.randperm(len(sizes), generator=rng)
    if groups.kind == "blocks":  # a forecast starts from the latest
        order = order[order != len(sizes) - 1]
    # Without a group that holds most of the rows, little would be left.
    return order[order != sizes.argmax()] if 2 * sizes.max() > len(groups.ids) else order


def _scorable(order: Tensor, groups: Groups) -> int:
    folds = 2 if groups.kind == "latest" else 1
    return _sized(len(order), TEST_SHARE / folds, MAX_TEST_ROWS // folds / len(groups.ids))


def _sized(groups: int, share: float, largest_share: float) -> int:
    return max(1, round(groups * min(share, largest_share)))


def _dealt_to_folds(order: Tensor, members: int, tested: int) -> Tensor:
    """With its last groups moved to where each member's turn ends."""
    count, ends = len(order), torch.zeros(len(order), dtype=torch.long)
    for member in range(members):
        ends.narrow(0, count - member * count // members - tested, tested).fill_(1)
    return order[ends.argsort(stable=True).argsort()]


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
