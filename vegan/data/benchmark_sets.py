"""The GOLD poster's six image sets."""

import io
import itertools
import math
from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision import datasets

from vegan.columns.kinds import Category
from vegan.columns.schema import Schema
from vegan.data.source import Rows, Source
from vegan.data.vicinal import VicinalDataModule
from vegan.errors import InputError
from vegan.io.images import choose_side, read_images

CLASSES = 10
LSUN_SCENES = (
    *("bedroom", "bridge", "church_outdoor", "classroom", "conference_room"),
    *("dining_room", "kitchen", "living_room", "restaurant", "tower"),
)
IDX_FILES = [f"{p}-{k}-ubyte" for p in ("train", "t10k") for k in ("images-idx3", "labels-idx1")]
FILES = {
    "MNIST": [f"MNIST/raw/{name}" for name in IDX_FILES],
    "FashionMNIST": [f"FashionMNIST/raw/{name}" for name in IDX_FILES],
    "SVHN": ["train_32x32.mat", "test_32x32.mat"],
    "CIFAR10": [f"cifar-10-batches-py/{name}" for name in ("data_batch_1", "test_batch")],
    "STL10": [f"stl10_binary/{name}.bin" for name in ("train_X", "train_y", "test_X", "test_y")],
    "LSUN": [f"{scene}_{p}_lmdb/data.mdb" for scene in LSUN_SCENES for p in ("train", "val")],
}


class Torchvision(VicinalDataModule):
    """A standard set in torchvision's layout, with its own test images. Classes are 0 to 9.

    Args:
        name: Which set.
        root: The folder that holds it.
        download: Fetch it if it is missing. LSUN has no downloader.
        size: The side in pixels, from 16 to 128. By default the images' own, up to 64.
        unlabelled: For STL10, add its 100,000 unlabelled images.
        per_class: For LSUN, how many images of each scene to read.
    """

    def __init__(
        self,
        name: Literal["MNIST", "FashionMNIST", "SVHN", "CIFAR10", "STL10", "LSUN"],
        root: Path = Path("data"),
        download: bool = False,
        size: int | None = None,
        unlabelled: bool = False,
        per_class: int = 10_000,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.name: str = name
        self.root, self.download, self.size = Path(root), download, size
        self.unlabelled, self.per_class = unlabelled, per_class

    def load(self, schema: Schema | None) -> Source:
        missing = [name for name in FILES[self.name] if not (self.root / name).is_file()]
        if missing and (not self.download or self.name == "LSUN"):
            remedy = "fetch it by hand" if self.name == "LSUN" else "or add --data.download true"
            raise InputError(
                f"{self.name}: expected {self.root / missing[0]}; set --data.root, {remedy}"
            )
        side = schema.image[1] if schema and schema.image else self.size
        read = self._read_lsun if self.name == "LSUN" else self._read
        train, test = read(True, side), read(False, side)
        own = Schema([Category("label", list(range(CLASSES)))], image=list(train.outputs.shape[1:]))
        if schema and schema != own:
            raise InputError(f"the model was trained on other labels or colours than {self.name}'s")
        return Source(own, train, test, name=self.name, test_name=f"the {self.name} test set")

    def _read(self, train: bool, side: int | None) -> Rows:
        part: dict[str, Any] = {"train": train}
        if self.name in ("SVHN", "STL10"):
            extra = "+unlabeled" if self.unlabelled and self.name == "STL10" else ""
            part = {"split": "train" + extra if train else "test"}
        try:
            data = getattr(datasets, self.name)(self.root, download=self.download, **part)
        except RuntimeError as error:
            raise InputError(f"{self.name} in {self.root}: {error}") from None
        images = torch.as_tensor(data.data)
        images = images[:, None] if images.ndim == 3 else images
        images = images.permute(0, 3, 1, 2) if self.name == "CIFAR10" else images
        if (side := choose_side(side, images.shape[-1])) != images.shape[-1]:
            images = F.interpolate(images, side, mode="bilinear", antialias=True)
        classes = torch.as_tensor(data.labels if "split" in part else data.targets)
        return _rows(classes, images)

    def _read_lsun(self, train: bool, side: int | None) -> Rows:
        """Directly, since torchvision's reader unpickles a cache from the working folder."""
        import lmdb

        images, classes = [], []
        for number, scene in enumerate(LSUN_SCENES):
            path = self.root / f"{scene}_{'train' if train else 'val'}_lmdb"
            with lmdb.open(str(path), readonly=True, lock=False) as store, store.begin() as view:
                pairs = itertools.islice(view.cursor(), self.per_class)
                images.append(read_images([io.BytesIO(value) for _, value in pairs], side, 3))
            side = images[0].shape[-1]
            classes += [number] * len(images[-1])
        return _rows(torch.tensor(classes), torch.cat(images))


def _rows(classes: Tensor, images: Tensor) -> Rows:
    """STL-10 marks an unlabelled image with −1."""
    return Rows(classes.float().masked_fill(classes < 0, math.nan)[:, None], images.contiguous())
