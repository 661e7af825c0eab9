"""Training batches as a function of the seed and their number, so that a run resumes exactly."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from vegan.data.batch import Batch
from vegan.data.prepared import PreparedData
from vegan.maths.devices import CPU, beside
from vegan.maths.seeds import of_rank, stream


class Loader:
    """Epochs of full batches, with each member's rows in a fresh order.

    Args:
        current: Gives the data, whose known labels may grow between batches.
        rank, ranks: Which of how many processes this is. They deal out each epoch between them.
    """

    def __init__(
        self,
        current: Callable[[], PreparedData],
        rank: int = 0,
        ranks: int = 1,
        device: torch.device = CPU,
    ) -> None:
        self.current, self.rank, self.ranks, data = current, rank, ranks, current()
        self.size, self.length = data.batch_size(ranks), data.epoch_length(ranks)
        self.rows = data.source.rows if data.rho else data.source.rows.kept_on(device)
        self.served = 0

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[Batch]:
        order = None
        for number in range(self.served, self.served + len(self)):
            epoch, place = divmod(number, len(self))
            if order is None or place == 0:
                order = self._order(epoch)
            self.served = number + 1
            yield self._batch(order[:, place].flatten(), number)

    def _order(self, epoch: int) -> Tensor:
        """(members, batches, size). The last batch is filled up from the first."""
        data = self.current()
        rng = stream(data.seed, "epoch", epoch)
        places = torch.arange(len(self) * self.ranks * self.size)
        places = places.view(-1, self.ranks, self.size)[:, self.rank]
        shuffled = (rows[torch.randperm(len(rows), generator=rng)] for rows in data.split.train)
        return torch.stack([rows[places % len(rows)] for rows in shuffled])

    def _batch(self, index: Tensor, number: int) -> Batch:
        data, pool = self.current(), None
        seed, known = of_rank(data.seed, self.rank), data.known[index]
        if not known.all():
            pool, rng = data.batch(self.rows[index]), stream(seed, "labelled", number)
            labelled = data.labelled_rows()
            index = torch.cat(
                [rows[torch.randint(len(rows), (self.size,), generator=rng)] for rows in labelled]
            )
        batch = data.batch(self.rows[index], data.needs.members)
        batch.number, batch.seed = number, seed
        if pool:
            batch.pool = pool.outputs
            batch.pool_labels = pool.labels.where(beside(pool.labels, known)[:, None], torch.nan)
        return data.rho.redraw(batch, index) if data.rho else batch

    def state_dict(self) -> dict[str, int]:
        return {"served": self.served}

    def load_state_dict(self, state: dict[str, int]) -> None:
        self.served = state["served"]
