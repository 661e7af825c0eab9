"""Made-up tables and images, for timing."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch
from PIL import Image
from torch.utils.data import TensorDataset

LABELS = ["a", "b", "c", "kind"]


def make_table(rows: int, outputs: int = 16) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    x, kind = rng.normal(size=(rows, 3)), rng.integers(3, size=rows)
    noise = rng.gamma(2, 0.2, (rows, outputs)) * (1 + kind[:, None])
    table = pd.DataFrame(np.sin(x @ rng.normal(size=(3, outputs))) + noise).add_prefix("y")
    return table.assign(a=x[:, 0], b=x[:, 1], c=x[:, 2], kind=np.array(list("pqr"))[kind])


class Blobs(TensorDataset):
    """Smooth random images in ten classes."""

    def __init__(self, count: int = 5000, side: int = 32, channels: int = 3) -> None:
        coarse = torch.rand(count, channels, 4, 4, generator=torch.Generator().manual_seed(0))
        images = torch.nn.functional.interpolate(coarse, side, mode="bilinear")
        super().__init__((255 * images).byte(), torch.arange(count) % 10)


def make_folder(root: Path, count: int, side: int = 32, channels: int = 3) -> Path:
    """Half of the images are in class folders, and half are unlabelled."""
    for place, (image, label) in enumerate(Blobs(count, side, channels)):
        folder = root / str(label.item()) if 2 * place < count else root
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image.permute(1, 2, 0).squeeze(2).numpy()).save(folder / f"{place}.png")
    return root
