"""Made-up tables and images, for timing."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch
from PIL import Image
from scipy.signal import lfilter
from torch.utils.data import TensorDataset

LABELS = ["a", "b", "c", "kind"]


def make_table(rows: int, outputs: int = 16) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    x, kind = rng.normal(size=(rows, 3)), rng.integers(3, size=rows)
    noise = rng.gamma(2, 0.2, (rows, outputs)) * (1 + kind[:, None])
    table = pd.DataFrame(np.sin(x @ rng.normal(size=(3, outputs))) + noise).add_prefix("y")
    return table.assign(a=x[:, 0], b=x[:, 1], c=x[:, 2], kind=np.array(list("pqr"))[kind])


def make_mixed_table(rows: int, towns: int = 30) -> pd.DataFrame:
    """Twelve columns of customers: categories, spikes, rounding, blanks and relations."""
    rng = np.random.default_rng(0)
    town, age = rng.integers(towns, size=rows), (18 + rng.gamma(3, 8, rows)).round()
    wealth = np.sin(town) + (age - 40) / 30 + rng.normal(size=rows)
    owner, plan = wealth + rng.logistic(size=rows) > 0, np.digitize(wealth, [-0.5, 1])
    visits, price = rng.poisson(np.exp(wealth / 3)), rng.lognormal(3 + wealth / 4, 0.3).round(2)
    columns = {
        "town": pd.Series(town).astype("str").radd("town "),
        "region": np.array(list("NESW"))[town % 4],
        "age": age.astype(int),
        "home": np.where(owner, "own", "rent"),
        "rent": np.where(owner, np.nan, (900 + 150 * wealth + rng.normal(0, 90, rows)).round(-1)),
        "plan": np.array(["small", "medium", "large"])[plan],
        "fee": np.array([10, 25, 60])[plan],
        "hours": np.where(rng.random(rows) < 0.5, 40, rng.binomial(80, 1 / (2 + age / 200))),
        "debt": (rng.exponential(3000, rows) * (rng.random(rows) < 0.2 + 0.3 * owner)).round(),
        "visits": visits,
        "price": price,
        "spent": (visits * price).round(2),
    }
    return pd.DataFrame(columns)


def make_series(hours: int) -> pd.DataFrame:
    """Hourly demand, with a daily cycle and errors that persist."""
    rng, hour = np.random.default_rng(0), np.arange(hours)
    weather, errors = lfilter([0.3], [1, -0.95], rng.normal(size=(2, hours)))
    temp = (12 + 4 * weather + 3 * np.sin(hour * np.pi / 12)).round(1)
    demand = np.exp(4 + temp / 25 + np.sin(hour * np.pi / 12) + errors / 4).round()
    time = pd.date_range("2024-01-01", periods=hours, freq="h")
    return pd.DataFrame({"time": time, "temp": temp, "demand": demand})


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
