"""What every generator provides."""

from collections.abc import Collection
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vegan.errors import InputError
from vegan.maths.linear import LinearFit
from vegan.nets.layout import Layout

MAX_MEMBERS = 256


class Generator(nn.Module):
    """G(z, x). A subclass takes the layout first, then plain options, and defines `forward`.

    Attributes:
        latent: The length of z, which is standard normal.
        members: How many independent networks this module holds. Rows are dealt to them in equal,
            consecutive blocks, and every tensor of the state has one entry a member.
        parts: How many parts keep their own best states. By default they are the members.
        adversarial: Whether its draws have gradients. Otherwise it trains by the log score.
        learns_blanks: Whether `start` gets NaN for a missing value, and not an imputed one.
        mixed_precision: Whether to train in `bf16-mixed` by default, on hardware that has it.
    """

    mixed_precision, adversarial, learns_blanks = False, True, False

    def __init__(self, layout: Layout, latent: int, members: int = 1) -> None:
        super().__init__()
        if not 1 <= members <= MAX_MEMBERS:
            raise InputError(f"a generator has from 1 to {MAX_MEMBERS} members, not {members}")
        self.layout, self.latent, self.members = layout, latent, members
        self.parts = members

    def forward(self, noise: Tensor, labels: Tensor) -> Tensor:
        """(rows, latent) noise and (rows, columns) labels to (rows, *shape) outputs."""
        raise NotImplementedError

    def start(self, labels: list[Tensor], outputs: list[Tensor]) -> None:
        """Look at a sample of each member's training rows, once, before training."""

    def hidden_matrices(self) -> list[Tensor]:
        """Matrices, stacks of them, or filters, that train faster with orthogonalised steps."""
        return []

    def linear_fit(self) -> LinearFit | None:
        """The linear model that the members started from, stacked, if they have one."""
        return None

    def widen(self, factors: Tensor) -> bool:
        """Multiply each member's spread by its factor, and say whether this network can."""
        return False

    @torch.no_grad()
    def take(self, other: Self, chosen: Tensor) -> None:
        """Copy the state of the `chosen` parts from another generator of the same shape."""
        states = self.state_dict().values(), other.state_dict().values()
        for ours, theirs in zip(*states, strict=True):
            mask = chosen.view(-1, *[1] * (ours.ndim - 1)) if ours.ndim else chosen[0]
            ours.copy_(torch.where(mask, theirs, ours))

    def leaving_blanks(self, everywhere: bool) -> Self:
        """A view that draws NaN where rows like a draw are always blank, or as often as they are.

        A generator that does not learn missing values gives itself.
        """
        return self

    def transform(self, noise: Tensor, labels: Tensor) -> Tensor:
        """(rows, n, latent) noise to (rows, n, *shape) outputs."""
        rows, n, _ = noise.shape
        return self(noise.flatten(0, 1), labels.repeat_interleave(n, 0)).unflatten(0, (rows, n))

    def by_members(self, noise: Tensor, labels: Tensor, members: Tensor) -> Tensor:
        """`forward`, with each row from the member that is named for it."""
        if self.members == 1:
            return self(noise, labels)
        every = self(noise.repeat(self.members, 1), labels.repeat(self.members, 1))
        rows = torch.arange(noise.shape[0], device=noise.device)
        return every.index_select(0, members * noise.shape[0] + rows)

    def dealt(self, noise: Tensor, labels: Tensor, members: Tensor) -> Tensor:
        """The same, for less work where the members have equal shares. ONNX cannot hold it."""
        if self.members == 1:
            return self(noise, labels)
        turns = F.one_hot(members, self.members).cumsum(0)
        length = int(turns[-1].max())
        places = members * length + turns.gather(1, members[:, None])[:, 0] - 1
        rows = members.new_zeros(self.members * length)
        rows[places] = torch.arange(len(members), device=members.device)
        return self(noise[rows], labels[rows])[places]

    def noise_from(self, columns: Collection[int]) -> Tensor:
        """A mask of the noise to renew, so that the last of these columns is drawn again."""
        return torch.ones(self.latent, dtype=torch.bool)

    def draw(self, labels: Tensor, n: int = 1, rng: torch.Generator | None = None) -> Tensor:
        """n draws for each row, from the member that the row is dealt to."""
        noise = torch.randn(len(labels), n, self.latent, generator=rng, device=labels.device)
        return self.transform(noise, labels)

    def draw_mixed(self, labels: Tensor, n: int = 1, rng: torch.Generator | None = None) -> Tensor:
        """n draws for each row. The members take turns, starting with one chosen at random."""
        if self.members == 1:
            return self.draw(labels, n, rng)
        each = -(-n // self.members)
        draws = self.draw(labels.repeat(self.members, 1), each, rng).unflatten(
            0, (self.members, -1)
        )
        turn = torch.arange(n, device=labels.device)
        first = torch.randint(self.members, (len(labels), 1), generator=rng, device=labels.device)
        rows = torch.arange(len(labels), device=labels.device)[:, None]
        return draws[(first + turn) % self.members, rows, turn // self.members]
