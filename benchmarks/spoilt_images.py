"""Sound and spoilt samplers of made-up shapes, for checking the judge of images."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.utils.data import TensorDataset
from torchvision.transforms.v2.functional import gaussian_blur

import vegan
from vegan.judging.images import image_page
from vegan.judging.report.page import Page
from vegan.metrics.options import JudgeOptions
from vegan.sampling.sampler import Sampler

SIDE, CLASSES = 20, 3
# From classes, the training rows and a source of randomness to an image for each class.
Painter = Callable[[Tensor, TensorDataset, torch.Generator], Tensor]


def shapes(classes: Tensor, rng: torch.Generator) -> Tensor:
    """Discs, squares and diamonds, of any place, size and shade."""
    x, y, size, shade = torch.rand(4, len(classes), 1, 1, generator=rng)
    grid = torch.linspace(-1, 1, SIDE)
    across, down = (grid - 0.6 * x + 0.3).abs(), (grid[:, None] - 0.6 * y + 0.3).abs()
    norms = torch.stack([across.hypot(down), across.maximum(down), across + down])
    inside = (8 * (0.45 + 0.25 * size - norms[classes, torch.arange(len(classes))])).clamp(0, 1)
    return (inside * (130 + 125 * shade)).byte()[:, None]


def replayed(classes: Tensor, train: TensorDataset, rng: torch.Generator) -> Tensor:
    turns = torch.randint(len(train) // CLASSES, classes.shape, generator=rng)
    return train.tensors[0][CLASSES * turns + classes]


SOUND: dict[str, Painter] = {"fresh real images": lambda classes, _, rng: shapes(classes, rng)}
SPOILT: dict[str, tuple[Painter, str]] = {
    "images blurred": (lambda c, _, rng: gaussian_blur(shapes(c, rng), [5, 5], [1.2]), "blurred"),
    "images replayed": (replayed, "may be copies"),
    "images' labels ignored": (
        lambda c, _, rng: shapes(torch.randint(CLASSES, c.shape, generator=rng), rng),
        "A classifier trained on its draws",
    ),
    "one image a class": (
        lambda c, *_: shapes(torch.arange(CLASSES), torch.Generator().manual_seed(1))[c],
        "collapsed",
    ),
}


def judged(painter: Painter, seed: int, images: int = 1500, steps: int = 300) -> tuple[Page, dict]:
    rng, classes = torch.Generator().manual_seed(seed), torch.arange(images) % CLASSES
    train = TensorDataset(shapes(classes, rng), classes)
    data, brief = vegan.TorchDataset(train), {"max_steps": 1, "enable_progress_bar": False}
    model = vegan.fit(data, seed=seed, trainer=brief)

    class Painted(Sampler):
        def draw(self, labels, n, seed=0, rejection=None):
            asked = labels[:, 0].long().repeat_interleave(n)
            return painter(asked, train, rng).unflatten(0, (-1, n))

    sampler, metrics = Painted(model.schema, model.generator, model.generator_config), {}
    return image_page("", sampler, data.prepared, JudgeOptions(steps), metrics)[0], metrics
