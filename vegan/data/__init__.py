"""LightningDataModules and vicinal batches."""

from vegan.data.batch import Batch
from vegan.data.benchmark_sets import Torchvision
from vegan.data.image_folder import ImageFolder
from vegan.data.source import Rows, Source
from vegan.data.synthetic import Synthetic
from vegan.data.table import Table
from vegan.data.torch_dataset import TorchDataset
from vegan.data.vicinal import VicinalDataModule

__all__ = [
    "Batch",
    "ImageFolder",
    "Rows",
    "Source",
    "Synthetic",
    "Table",
    "TorchDataset",
    "Torchvision",
    "VicinalDataModule",
]
