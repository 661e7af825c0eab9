"""Networks that give images' features: a small one trained on the data, or a published one."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vegan.columns.kinds import Category, Number
from vegan.columns.schema import Schema
from vegan.data import PreparedData, Rows
from vegan.errors import InputError
from vegan.maths.augment import colour_jitter
from vegan.maths.descent import descend
from vegan.maths.pixels import as_floats
from vegan.maths.seeds import seeded
from vegan.nets.layout import Layout
from vegan.nets.residual import ResidualBody

FEATURES, THUMBNAIL, BATCH, NOISE = 64, 8, 64, 0.05
LEAST_DETAIL, DETAIL_WEIGHT = 0.005, 5.0
Features = Callable[[Tensor], Tensor]  # from (images, channels, side, side) bytes


def detail(images: Tensor) -> Tensor:
    """(images, 2): the root mean square of the finest band of a Laplacian pyramid, and the next."""
    images, bands = as_floats(images), []
    for _ in range(2):
        smooth = F.avg_pool2d(images, 3, 1)
        bands.append((images[..., 1:-1, 1:-1] - smooth).square().mean((1, 2, 3)).sqrt())
        images = smooth[..., ::2, ::2]
    return torch.stack(bands, 1)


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

    def loss(self, rows: Rows) -> Tensor:
        images, labels = as_floats(rows.outputs), rows.labels
        # Noise and colour jitter teach it to read a label through a draw's small faults.
        features = self.embed(colour_jitter(images, 0.5) + NOISE * torch.randn_like(images))
        sizes = [self.space.smooth_width, *filter(None, self.space.classes)]
        predicted, true = (
            each.split(sizes, 1) for each in (self.read(features), self.space.features(labels))
        )
        loss = 4 * (predicted[0] - true[0]).abs().sum(1).mean()
        loss = loss + sum(map(F.cross_entropy, predicted[1:], true[1:]))
        thumbnails = F.adaptive_avg_pool2d(images, THUMBNAIL).flatten(1)
        return loss + 10 * F.mse_loss(self.redraw(features), thumbnails)

    @torch.no_grad()
    def features(self, images: Tensor) -> Tensor:
        """It has learned to see through blur and grain, so the images' detail is added."""
        details = torch.cat([detail(part) for part in images.split(256)])
        return torch.cat(
            [self._embedded(images), DETAIL_WEIGHT * (details + LEAST_DETAIL).log()], 1
        )

    def _embedded(self, images: Tensor) -> Tensor:
        return torch.cat([self.embed(as_floats(part)) for part in images.split(256)])

    @torch.no_grad()
    def misses(self, images: Tensor, labels: Tensor, schema: Schema) -> dict[str, Tensor]:
        """For each label, each image's error in its own units; for a class, 1 if it is wrong."""
        predicted = self.space.labels(self.read(self._embedded(images)))
        gaps = self.space.gaps(predicted[:, None], labels[:, None])[:, :, 0, 0]
        misses = {}
        for place, column in schema.shown_labels.items():
            if isinstance(column, Category):
                misses[column.name] = (gaps[place] > 0).float()
            elif isinstance(column, Number):
                misses[column.name] = (
                    column.value(predicted[:, place]) - column.value(labels[:, place])
                ).abs()
            else:  # an angle, or a time in seconds
                misses[column.name] = gaps[place] * column.scale
        return misses


def fit_probe(data: PreparedData, steps: int, without: Tensor) -> Probe:
    """On the training images, with any hidden labels, and `without` some if they are few."""
    source = data.source
    rows = data.split.train[0][source.rows.labelled[data.split.train[0]]]
    rows = rows[~torch.isin(rows, without)] if 2 * len(without) <= len(rows) else rows
    with torch.inference_mode(False), torch.enable_grad(), seeded(data.seed, "probe"):
        probe = Probe(source.schema.layout)
        picks = rows[torch.randint(len(rows), (steps, BATCH))]
        list(
            descend(probe, lambda k: probe.loss(source.rows[picks[k]]), steps, lr=2e-3, fused=True)
        )
    return probe.eval()


def pretrained_features(name: str, size: int | None = None) -> Features:
    """`name` is "inception", for the network of published FID, or that of a timm model.

    Args:
        size: The side to which a timm model's images are scaled. By default, its own.
    """
    try:
        network = _inception() if name == "inception" else _timm_model(name, size)
    except ImportError as error:
        raise InputError(f"{error}; install vegan with its `features` extra") from None
    except (RuntimeError, ValueError, OSError) as error:
        raise InputError(f"cannot get the features {name!r}: {error}") from None

    @torch.no_grad()
    def features(images: Tensor) -> Tensor:
        return torch.cat([network(part.expand(-1, 3, -1, -1)) for part in images.split(32)])

    return features


def _inception() -> Features:
    import torch_fidelity  # noqa: F401
    from torchmetrics.image.fid import NoTrainInceptionV3

    return NoTrainInceptionV3("inception-v3-compat", ["2048"])


def _timm_model(name: str, size: int | None) -> Features:
    import timm

    options = {"img_size": size} if size and name.startswith("vit") else {}
    model = timm.create_model(name, pretrained=True, num_classes=0, **options).eval()  # type: ignore[arg-type]
    config = timm.data.resolve_model_data_config(model)
    mean, std = (torch.tensor(config[key]).view(3, 1, 1) for key in ("mean", "std"))
    side = size or config["input_size"][-1]
    return lambda images: model((F.interpolate(images / 255, side, mode="bicubic") - mean) / std)
