"""Fitting capacity (Lesort et al., 2018), with the classifier and schedule that GOLD used."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

from vegan.maths.descent import descend
from vegan.maths.pixels import as_floats
from vegan.maths.seeds import seeded

STEPS, BATCH = 3160, 128
RATE_DROPS = (0.475, 0.975)  # at steps 1,501 and 3,081 of the full schedule


class FittingCapacity(Metric):
    """Accuracy, in percent, on real test rows of a classifier trained on other rows.

    The classifier is LeNet for images, as bytes or in [−1, 1], and a perceptron for a table. It
    leaves torch's random state as it was.

    >>> rows, classes = torch.tensor([[-1.0], [1.0]]), torch.tensor([0, 1])
    >>> capacity = FittingCapacity(classes=2, steps=50)
    >>> capacity.update(rows, classes, test=False)
    >>> capacity.update(2 * rows, classes, test=True)
    >>> capacity.compute()
    tensor(100.)
    """

    full_state_update = False
    higher_is_better = True

    def __init__(self, classes: int, steps: int = STEPS, seed: int = 0, **options: Any) -> None:
        super().__init__(**options)
        self.classes, self.steps, self.seed = classes, steps, seed
        for name in ("train_outputs", "train_classes", "test_outputs", "test_classes"):
            self.add_state(name, [], dist_reduce_fx="cat")

    def update(self, outputs: Tensor, classes: Tensor, test: bool) -> None:
        part = "test" if test else "train"
        getattr(self, f"{part}_outputs").append(outputs)
        getattr(self, f"{part}_classes").append(classes.long())

    def compute(self) -> Tensor:
        state = {name: dim_zero_cat(parts) for name, parts in self.metric_state.items()}
        outputs, classes = state["train_outputs"], state["train_classes"]
        # Lightning's evaluation hooks run in inference mode, where `enable_grad` is not enough.
        with torch.inference_mode(False), torch.enable_grad(), seeded(self.seed, "capacity"):
            network = _classifier(outputs.shape[1:], self.classes).to(outputs.device)
            rows = torch.randint(len(outputs), (self.steps, BATCH))

            def loss(step: int) -> Tensor:
                return F.cross_entropy(network(_inputs(outputs[rows[step]])), classes[rows[step]])

            drops = [round(share * self.steps) for share in RATE_DROPS]
            list(descend(network, loss, self.steps, drops, betas=(0.5, 0.999), fused=True))
        with torch.no_grad():
            predicted = [
                network(_inputs(part)).argmax(1) for part in state["test_outputs"].split(512)
            ]
        return 100 * (torch.cat(predicted) == state["test_classes"]).float().mean()


def _inputs(outputs: Tensor) -> Tensor:
    outputs = as_floats(outputs)
    if outputs.ndim == 4 and outputs.shape[-1] != 32:
        return F.interpolate(outputs, 32, mode="bilinear", antialias=outputs.shape[-1] > 32)
    return outputs


def _classifier(shape: torch.Size, classes: int) -> nn.Module:
    layers: list[nn.Module] = []
    if len(shape) == 3:
        layers += [nn.Conv2d(shape[0], 6, 5), nn.MaxPool2d(2), nn.ReLU()]
        layers += [nn.Conv2d(6, 16, 5), nn.MaxPool2d(2), nn.ReLU(), nn.Flatten()]
    layers += [
        nn.Linear(400 if layers else shape[0], 120),
        nn.ReLU(),
        nn.Linear(120, 84),
        nn.ReLU(),
    ]
    network: Any = nn.Sequential(*layers, nn.Linear(84, classes))
    return network.to(memory_format=torch.channels_last)
