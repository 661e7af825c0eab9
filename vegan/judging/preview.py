"""Draws at labels that stand for a data set."""

import math

import torch
from lightning import Trainer
from PIL.Image import Image
from torch import Tensor

from vegan.data import PreparedData
from vegan.maths.pixels import as_bytes
from vegan.maths.seeds import stream
from vegan.sampling.sampler import Sampler

PREVIEW_ROWS, PREVIEW_COLUMNS, STRIP_ROWS = 20, 16, 8


@torch.no_grad()
def preview(sampler: Sampler, data: PreparedData) -> tuple[Tensor, Tensor]:
    """Some training labels, and (labels, columns, *shape) images. A column shares its noise."""
    labels = data.source.rows.labels[data.labelled_rows()[0]].unique(dim=0)
    labels = labels[
        torch.linspace(0, len(labels) - 1, min(PREVIEW_ROWS, len(labels))).round().long()
    ]
    noise = torch.randn(PREVIEW_COLUMNS, sampler.generator.latent, generator=stream("preview"))
    return labels, _by_rows(sampler, noise[None], labels[:, None])


@torch.no_grad()
def strip(sampler: Sampler, data: PreparedData, place: int) -> tuple[Tensor, Tensor]:
    """Values across one continuous label's range, and (rows, values, *shape) images at them.

    A row keeps its noise, and the other labels of a training image.
    """
    labels = data.source.rows.labels[data.labelled_rows()[0]]
    values = torch.linspace(labels[:, place].min(), labels[:, place].max(), PREVIEW_COLUMNS)
    if sampler.schema.layout.labels.periodic[place] and values[-1] - values[0] > 0.75 * math.tau:
        values = torch.arange(PREVIEW_COLUMNS) * math.tau / PREVIEW_COLUMNS
    asked = labels[:STRIP_ROWS, None].repeat(1, PREVIEW_COLUMNS, 1)
    asked[:, :, place] = values
    noise = torch.randn(len(asked), sampler.generator.latent, generator=stream("strip"))
    return values, _by_rows(sampler, noise[:, None], asked)


def _by_rows(sampler: Sampler, noise: Tensor, labels: Tensor) -> Tensor:
    """A whole grid of large images in one pass would need more memory than training does."""
    shape = max(len(noise), len(labels)), PREVIEW_COLUMNS, -1
    rows = zip(noise.expand(shape), labels.expand(shape), strict=True)
    return torch.stack([as_bytes(sampler.generator(*row)) for row in rows])


def log_picture(trainer: Trainer, name: str, picture: Image) -> None:
    for logger in trainer.loggers:
        if hasattr(logger, "log_image"):
            logger.log_image(name, [picture])
