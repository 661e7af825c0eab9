"""Draws at labels that stand for a data set."""

import torch
from torch import Tensor

from vegan.data.vicinal import VicinalDataModule
from vegan.maths.pixels import as_bytes
from vegan.maths.seeds import stream
from vegan.sampling.sampler import Sampler

PREVIEW_ROWS, PREVIEW_COLUMNS = 20, 16


@torch.no_grad()
def preview(sampler: Sampler, data: VicinalDataModule) -> tuple[Tensor, Tensor]:
    """Some training labels, and (labels, columns, *shape) images. A column shares its noise."""
    labels = data.source.rows.labels[data.labelled_rows()[0]].unique(dim=0)
    labels = labels[
        torch.linspace(0, len(labels) - 1, min(PREVIEW_ROWS, len(labels))).round().long()
    ]
    noise = torch.randn(PREVIEW_COLUMNS, sampler.generator.latent, generator=stream("preview"))
    return labels, as_bytes(sampler.generator.transform(noise.expand(len(labels), -1, -1), labels))
