"""The critics that are saved for rejection sampling. They are fitted once training has ended."""

import copy
import itertools
import math
from contextlib import AbstractContextManager
from dataclasses import replace

import torch
from torch import Tensor, nn

from vegan.columns.codecs import Codec
from vegan.data import Loader, PreparedData
from vegan.maths.descent import descend
from vegan.maths.devices import CPU, has_bfloat16
from vegan.maths.losses import as_fake, as_real
from vegan.nets.catalogue import NetworkConfig
from vegan.nets.class_critic import ClassCritic
from vegan.nets.generator import Generator
from vegan.sampling.rejection import Rejector, VicinalRejector
from vegan.sampling.sampler import Sampler

REFIT_STEPS, REFIT_LR = 200, 5e-4
FRESH_STEPS, FRESH_LR, LOOKS = 1000, 2e-3, 20
CALIBRATION_DRAWS, LEAST_DRAWS = 50_000, 50
BETAS = 0.5, 0.99
ANCHORS, MAX_HELD_ROWS = 256, 1000


def fit_class_rejector(
    sampler: Sampler,
    critic: ClassCritic,
    data: PreparedData,
    lambda_c: float,
    steps: int,
    device: torch.device = CPU,
) -> Sampler:
    """The critic has judged the raw generator, so a copy is briefly refitted on the saved one.

    That also removes any bias from re-weighting. After a short run of `steps`, less is spent.
    """
    critic = copy.deepcopy(critic).to(device)
    generator = copy.deepcopy(sampler.generator).to(device)
    batches = itertools.chain.from_iterable(itertools.repeat(Loader(lambda: data)))

    def loss(_: int) -> Tensor:
        batch = next(batches).to(device)
        classes, fake = batch.labels[:, 0].long(), batch.masked(generator.draw(batch.labels)[:, 0])
        # In one pass, so that batch norm sees the same mixture here as when it is frozen.
        pool = [] if batch.pool is None else [batch.pool]
        scores = critic(torch.cat([fake, batch.outputs, *pool])).split(len(fake))
        pairs = (scores[1], classes), (scores[0], classes)
        return critic.head.critic_loss(scores[-1], *pairs, lambda_c)

    count = min(REFIT_STEPS, max(steps // 20, min(steps, 20)) if sampler.schema.image else steps)
    classes = torch.arange(generator.layout.labels.classes[0]).float()[:, None]
    with _precision(generator, device):
        for _ in descend(critic, loss, count, lr=REFIT_LR, betas=BETAS):
            pass
        rejector = Rejector(critic, len(classes)).eval().requires_grad_(False)
        rejector.calibrate(_draws(generator, sampler.schema.codec, classes.to(device), steps))
    return replace(sampler, rejector=rejector.cpu())


def fit_vicinal_rejector(
    sampler: Sampler, data: PreparedData, steps: int, device: torch.device = CPU
) -> Sampler:
    """A new logistic critic on perturbed labels, at its best state on rows held out from it."""
    layout, codec = sampler.schema.layout, sampler.schema.codec
    generator = copy.deepcopy(sampler.generator).to(device)
    name, size = ("ResidualCritic", 64) if layout.is_image else ("TableCritic", 256)
    config = NetworkConfig(name, {"spectral": False})
    critic = config.build(layout).to(device)
    for parameter in critic.head.parameters():  # it starts by telling nothing apart
        nn.init.zeros_(parameter)
    rows = torch.cat(data.labelled_rows()).unique()
    rows = rows[torch.randperm(len(rows))]
    held, rows = rows.tensor_split([min(-(-len(rows) // 6), MAX_HELD_ROWS)])

    def drawn(index: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        batch = data.batch(data.source.rows[index]).to(device)
        fake = codec.snap(generator.draw_mixed(batch.labels)[:, 0])
        return batch.outputs, batch.masked(fake), batch.vicinity.perturb(batch.labels)

    def loss(real: Tensor, fake: Tensor, labels: Tensor) -> Tensor:
        return (as_real(critic(real, labels)) + as_fake(critic(fake, labels))).mean()

    def step_loss(_: int) -> Tensor:
        return loss(*drawn(rows[torch.randint(len(rows), (size,))]))

    count = min(FRESH_STEPS, steps)
    with _precision(generator, device):
        checked = [drawn(part) for part in held.split(size)]
        lowest, best = math.inf, {}
        for step in descend(critic, step_loss, count, lr=FRESH_LR, betas=BETAS):
            if step % math.ceil(count / LOOKS) == 0 or step == count:
                with torch.no_grad():
                    score = sum(len(part[0]) * loss(*part).item() for part in checked)
                if score < lowest:
                    lowest, best = score, copy.deepcopy(critic.state_dict())
        critic.load_state_dict(best)
        anchors = data.source.rows.labels[rows].unique(dim=0)
        anchors = anchors[torch.randperm(len(anchors))[:ANCHORS]]
        rejector = VicinalRejector(critic, layout.labels, len(anchors)).eval().requires_grad_(False)
        draws = codec.snap(_draws(generator, codec, anchors.to(device), steps))
        rejector.calibrate(anchors, draws)
    return replace(sampler, rejector=rejector.cpu(), critic=config.completed(type(critic)))


def _draws(generator: Generator, codec: Codec, labels: Tensor, steps: int) -> Tensor:
    """(labels, n, *shape) on the CPU, with images as bytes. A short run gets fewer."""
    total = min(CALIBRATION_DRAWS, steps * (6 if generator.layout.is_image else 256))
    every = labels.repeat_interleave(max(LEAST_DRAWS, total // len(labels)), 0)
    parts = (generator.draw_mixed(part)[:, 0].float() for part in every.split(256))
    return torch.cat([codec.stored(part).cpu() for part in parts]).unflatten(0, (len(labels), -1))


def _precision(generator: Generator, device: torch.device) -> AbstractContextManager:
    mixed = generator.mixed_precision and has_bfloat16(device.type)
    return torch.autocast(device.type, torch.bfloat16, enabled=mixed, cache_enabled=False)
