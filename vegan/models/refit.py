"""The critics that are saved for rejection sampling. They are fitted once training has ended."""

import copy
import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace

import torch
from torch import Tensor, nn

from vegan.data import Batch, VicinalDataModule
from vegan.maths.devices import has_bfloat16
from vegan.maths.losses import as_fake, as_real
from vegan.maths.pixels import as_bytes
from vegan.nets.catalogue import Blueprint
from vegan.nets.class_critic import ClassCritic
from vegan.nets.generator import Generator
from vegan.sampling.rejection import Rejector, VicinalRejector, as_served
from vegan.sampling.sampler import Sampler

REFIT_STEPS, REFIT_LR = 200, 5e-4
FRESH_STEPS, FRESH_LR, LOOKS = 1000, 2e-3, 20
CALIBRATION_DRAWS, LEAST_DRAWS = 50_000, 50
ANCHORS, MAX_HELD_ROWS = 256, 1000
CPU = torch.device("cpu")


def fit_class_rejector(
    sampler: Sampler,
    critic: ClassCritic,
    data: VicinalDataModule,
    lambda_c: float,
    steps: int,
    device: torch.device = CPU,
) -> Sampler:
    """The critic has judged the raw generator, so a copy is briefly refitted on the saved one.

    That also removes any bias from re-weighting. After a short run of `steps`, less is spent.
    """
    critic, generator = (
        copy.deepcopy(critic).to(device),
        copy.deepcopy(sampler.generator).to(device),
    )

    def loss(batch: Batch) -> Tensor:
        classes, fake = batch.labels[:, 0].long(), batch.masked(generator.draw(batch.labels)[:, 0])
        # In one pass, so that batch norm sees the same mixture here as when it is frozen.
        pool = [] if batch.pool is None else [batch.pool]
        scores = critic(torch.cat([fake, batch.outputs, *pool])).split(len(fake))
        pairs = (scores[1], classes), (scores[0], classes)
        return critic.head.critic_loss(scores[-1], *pairs, lambda_c)

    batches = itertools.chain.from_iterable(itertools.repeat(data.loader()))
    count = min(REFIT_STEPS, max(steps // 20, min(steps, 20)) if sampler.schema.image else steps)
    classes = torch.arange(generator.layout.labels.classes[0]).float()[:, None]
    with _precision(generator, device):
        for _ in _train(critic, REFIT_LR, count, lambda: loss(next(batches).to(device))):
            pass
        rejector = Rejector(critic, len(classes)).eval().requires_grad_(False)
        rejector.calibrate(_draws(generator, classes.to(device), steps))
    return replace(sampler, rejector=rejector.cpu())


def fit_vicinal_rejector(
    sampler: Sampler, data: VicinalDataModule, steps: int, device: torch.device = CPU
) -> Sampler:
    """A new logistic critic on perturbed labels, at its best state on rows held out from it."""
    layout, generator = sampler.schema.layout, copy.deepcopy(sampler.generator).to(device)
    blueprint = Blueprint(
        "ResidualCritic" if layout.is_image else "TableCritic", {"spectral": False}
    )
    critic = blueprint.build(layout).to(device)
    for parameter in critic.head.parameters():  # it starts by telling nothing apart
        nn.init.zeros_(parameter)
    rows = torch.cat(data.labelled_rows()).unique()
    rows = rows[torch.randperm(len(rows))]
    held, rows = rows.tensor_split([min(-(-len(rows) // 6), MAX_HELD_ROWS)])

    def drawn(index: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        batch = data.batch_of(index).to(device)
        fake = as_served(sampler.schema, generator.draw_mixed(batch.labels)[:, 0])
        return batch.outputs, batch.masked(fake), batch.vicinity.perturb(batch.labels)

    def loss(real: Tensor, fake: Tensor, labels: Tensor) -> Tensor:
        return (as_real(critic(real, labels)) + as_fake(critic(fake, labels))).mean()

    def step_loss() -> Tensor:
        return loss(*drawn(rows[torch.randint(len(rows), (size,))]))

    count, size = min(FRESH_STEPS, steps), 64 if layout.is_image else 256
    with _precision(generator, device):
        checked = [drawn(part) for part in held.split(size)]
        lowest, best = math.inf, {}
        for step in _train(critic, FRESH_LR, count, step_loss):
            if step % math.ceil(count / LOOKS) == 0 or step == count:
                with torch.no_grad():
                    score = sum(len(part[0]) * loss(*part).item() for part in checked)
                if score < lowest:
                    lowest, best = score, copy.deepcopy(critic.state_dict())
        critic.load_state_dict(best)
        anchors = data.source.rows.labels[rows].unique(dim=0)
        anchors = anchors[torch.randperm(len(anchors))[:ANCHORS]]
        rejector = VicinalRejector(critic, layout.labels, len(anchors)).eval().requires_grad_(False)
        draws = as_served(sampler.schema, _draws(generator, anchors.to(device), steps))
        rejector.calibrate(anchors, draws)
    return replace(sampler, rejector=rejector.cpu(), critic=blueprint.completed(type(critic)))


def _train(critic: nn.Module, lr: float, steps: int, loss: Callable[[], Tensor]) -> Iterator[int]:
    """Yields the count of steps made, from 0, while the rate falls to nothing."""
    optimizer = torch.optim.Adam(critic.train().parameters(), lr, betas=(0.5, 0.99))
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for step in range(steps):
        yield step
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()
        schedule.step()
    yield steps


def _draws(generator: Generator, labels: Tensor, steps: int) -> Tensor:
    """(labels, n, *shape) on the CPU, with images as bytes. A short run gets fewer."""
    total = min(CALIBRATION_DRAWS, steps * (6 if generator.layout.is_image else 256))
    every = labels.repeat_interleave(max(LEAST_DRAWS, total // len(labels)), 0)
    parts = (generator.draw_mixed(part)[:, 0].float() for part in every.split(256))
    stored = [(as_bytes(part) if generator.layout.is_image else part).cpu() for part in parts]
    return torch.cat(stored).unflatten(0, (len(labels), -1))


def _precision(generator: Generator, device: torch.device) -> AbstractContextManager:
    mixed = generator.mixed_precision and has_bfloat16(device.type)
    return torch.autocast(device.type, torch.bfloat16, enabled=mixed, cache_enabled=False)
