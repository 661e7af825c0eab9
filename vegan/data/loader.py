"""Training batches as a function of the seed and their number, so that a run resumes exactly."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from vegan.data.batch import Batch
from vegan.maths.seeds import stream


class Loader:
    """Epochs of full batches, each member's rows in a fresh order.

    Args:
        rows: Each member's training rows.
        size: Rows a member in a batch, or as many as the largest has.
        gather: Makes the batch from its row numbers and its own number.
        rank, ranks: Which of how many processes this is. They deal out each epoch between them.
    """

    def __init__(
        self,
        rows: list[Tensor],
        size: int,
        seed: int,
        gather: Callable[[Tensor, int], Batch],
        rank: int = 0,
        ranks: int = 1,
    ) -> None:
        self.rows, self.seed, self.gather = rows, seed, gather
        self.rank, self.ranks = rank, ranks
        self.share = -(-max(map(len, rows)) // ranks)
        self.size = min(size, self.share)
        self.served = 0

    def __len__(self) -> int:
        return -(-self.share // self.size)

    def __iter__(self) -> Iterator[Batch]:
        order = None
        for number in range(self.served, self.served + len(self)):
            epoch, place = divmod(number, len(self))
            if order is None or place == 0:
                order = self._order(epoch)
            self.served = number + 1
            yield self.gather(order[:, place].flatten(), number)

    def _order(self, epoch: int) -> Tensor:
        """(members, batches, size). The last batch is filled up from the first."""
        rng = stream(self.seed, "epoch", epoch)
        places = torch.arange(len(self) * self.ranks * self.size)
        places = places.view(-1, self.ranks, self.size)[:, self.rank]
        return torch.stack(
            [
                rows[torch.randperm(len(rows), generator=rng)[places % len(rows)]]
                for rows in self.rows
            ]
        )

    def state_dict(self) -> dict[str, int]:
        return {"served": self.served}

    def load_state_dict(self, state: dict[str, int]) -> None:
        self.served = state["served"]
