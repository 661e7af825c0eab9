"""Differentiable augmentation (Zhao et al., 2020) of images in [−1, 1]."""

import torch
from torch import Tensor
from torch.nn import functional as F


def shift(images: Tensor, chance: float) -> Tensor:
    """Move each image, with this chance, by up to an eighth of its side. Mid-grey comes in."""
    count, _, side, _ = images.shape
    reach, device = side // 8, images.device
    moves = torch.randint(-reach, reach + 1, (2, count, 1, 1), device=device)
    starts = reach + moves * _chosen(images, chance)[:, 0]
    places = torch.arange(side, device=device)
    padded = F.pad(images, (reach,) * 4).permute(0, 2, 3, 1)
    index = (starts[0] + places[:, None]) * (side + 2 * reach) + starts[1] + places
    index = index + torch.arange(count, device=device)[:, None, None] * (side + 2 * reach) ** 2
    return (
        padded.flatten(0, 2)
        .index_select(0, index.flatten())
        .view(*index.shape, -1)
        .permute(0, 3, 1, 2)
    )


def colour_jitter(images: Tensor, chance: float) -> Tensor:
    """Change each image's saturation, contrast and brightness, with this chance."""
    saturation, contrast, brightness = _spread(images, 3) * _chosen(images, chance)
    grey = images.mean(1, keepdim=True)
    level = grey.mean((2, 3), keepdim=True)
    gain = 1 + contrast / 4
    offset = torch.addcmul(level * (1 - gain) + brightness / 4, grey, -gain * saturation / 2)
    return torch.addcmul(offset, images, gain * (1 + saturation / 2))


def cut_out(images: Tensor, chance: float) -> Tensor:
    """Hide a square of each image, two fifths of its side wide, with this chance."""
    places = torch.linspace(-1, 1, images.shape[-1], device=images.device)
    down, across = _spread(images, 2)
    inside = ((places[:, None] - down).abs() < 0.4) & ((places - across).abs() < 0.4)
    return images * ~(inside & _chosen(images, chance))


def warp(images: Tensor) -> Tensor:
    """A random affine map near the identity: a hard view of an image, but of the same class."""
    steps = 2 * torch.rand(len(images), 2, 3, device=images.device) - 1
    maps = torch.eye(2, 3, device=images.device) + 0.25 * steps
    grid = F.affine_grid(maps, list(images.shape), align_corners=False)
    return F.grid_sample(images, grid.to(images), padding_mode="border", align_corners=False)


def _spread(images: Tensor, count: int) -> Tensor:
    return 2 * torch.rand(count, len(images), 1, 1, 1, device=images.device) - 1


def _chosen(images: Tensor, chance: float) -> Tensor:
    return torch.rand(len(images), 1, 1, 1, device=images.device) < chance
