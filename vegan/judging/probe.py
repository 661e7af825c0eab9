"""A small network trained on the real images: it reads their labels, and gives their features."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vegan.columns.kinds import Category, Number
from vegan.columns.schema import Schema
from vegan.data import VicinalDataModule
from vegan.maths.augment import tint
from vegan.maths.pixels import as_floats
from vegan.maths.seeds import seeded
from vegan.nets.layout import Layout
from vegan.nets.residual import ResidualBody

FEATURES, THUMBNAIL, BATCH, NOISE = 64, 8, 64, 0.05


class Probe(nn.Module):
    """It also redraws a thumbnail from its features, so that they keep more than the labels."""

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.space, body = layout.labels, ResidualBody(layout, width=16)
        self.embed = nn.Sequential(body, nn.Linear(body.features, FEATURES), nn.LayerNorm(FEATURES))
        self.read = nn.Sequential(
            nn.Linear(FEATURES, 128), nn.SiLU(), nn.Linear(128, self.space.width)
        )
        self.redraw = nn.Linear(FEATURES, layout.shape[0] * THUMBNAIL**2)

    def loss(self, images: Tensor, labels: Tensor) -> Tensor:
        # Noise and tints teach it to read a label through a draw's small faults.
        features = self.embed(tint(images, 0.5) + NOISE * torch.randn_like(images))
        sizes = [self.space.smooth_width, *filter(None, self.space.classes)]
        guessed, true = (
            each.split(sizes, 1) for each in (self.read(features), self.space.features(labels))
        )
        loss = 4 * (guessed[0] - true[0]).abs().sum(1).mean()
        loss = loss + sum(map(F.cross_entropy, guessed[1:], true[1:]))
        thumbnails = F.adaptive_avg_pool2d(images, THUMBNAIL).flatten(1)
        return loss + 10 * F.mse_loss(self.redraw(features), thumbnails)

    @torch.no_grad()
    def features(self, images: Tensor) -> Tensor:
        return torch.cat([self.embed(as_floats(part)) for part in images.split(256)])

    @torch.no_grad()
    def misses(self, images: Tensor, labels: Tensor, schema: Schema) -> dict[str, Tensor]:
        """For each label, each image's error in its own units; for a class, 1 if it is wrong."""
        guessed = self.space.labels(self.read(self.features(images)))
        gaps = self.space.gaps(guessed[:, None], labels[:, None])[:, :, 0, 0]
        misses = {}
        for place, column in schema.shown_labels.items():
            if isinstance(column, Category):
                misses[column.name] = (gaps[place] > 0).float()
            elif isinstance(column, Number):
                misses[column.name] = (
                    column.value(guessed[:, place]) - column.value(labels[:, place])
                ).abs()
            else:  # an angle, or a time in seconds
                misses[column.name] = gaps[place] * column.scale
        return misses


def fit_probe(data: VicinalDataModule, steps: int) -> Probe:
    """On the training images, with any hidden labels."""
    source = data.source
    rows = data.split.train[0][source.rows.labelled[data.split.train[0]]]
    with torch.inference_mode(False), torch.enable_grad(), seeded(data.seed, "probe"):
        probe = Probe(source.schema.layout)
        optimizer = torch.optim.Adam(probe.parameters(), 2e-3, fused=True)
        schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
        for picks in torch.randint(len(rows), (steps, BATCH)):
            batch = source.rows[rows[picks]]
            optimizer.zero_grad()
            probe.loss(as_floats(batch.outputs), batch.labels).backward()
            optimizer.step()
            schedule.step()
    return probe.eval()
