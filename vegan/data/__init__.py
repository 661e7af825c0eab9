"""LightningDataModules and vicinal batches."""

from vegan.data.batch import Batch
from vegan.data.benchmark_sets import Torchvision
from vegan.data.image_folder import ImageFolder
from vegan.data.laws import Synthetic
from vegan.data.loader import Loader
from vegan.data.prepared import Needs, PreparedData
from vegan.data.source import Rows, Source
from vegan.data.table import Table
from vegan.data.torch_dataset import TorchDataset
from vegan.data.vicinal import VicinalDataModule
