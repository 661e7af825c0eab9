"""Principal components in place of many smooth columns."""

import torch
from torch import Tensor, nn

from vegan.errors import InputError
from vegan.maths.devices import full_precision
from vegan.nets.layout import Layout


class Rotation(nn.Module):
    """The first links then draw what all the columns share, with their own noise averaged out."""

    axes: Tensor
    sizes: Tensor

    def __init__(self, layout: Layout, members: int) -> None:
        super().__init__()
        if layout.classes or any(layout.missing):
            raise InputError("only numbers without missing values can be rotated")
        self.register_buffer("axes", torch.eye(layout.size).repeat(members, 1, 1))
        self.register_buffer("sizes", torch.ones(members, 1, layout.size))

    def fit(self, member: int, outputs: Tensor) -> Tensor:
        """Returns the components of these rows."""
        values, axes = torch.linalg.eigh(outputs.T.double() @ outputs.double() / len(outputs))
        self.axes[member], self.sizes[member] = axes.flip(1), values.flip(0).clamp(min=1e-12).sqrt()
        return outputs @ self.axes[member] / self.sizes[member]

    @full_precision
    def forward(self, outputs: Tensor) -> Tensor:
        return (outputs.unflatten(0, (len(self.axes), -1)) @ self.axes / self.sizes).flatten(0, 1)

    @full_precision
    def undo(self, components: Tensor) -> Tensor:
        scaled = components.unflatten(0, (len(self.axes), -1)) * self.sizes
        return (scaled @ self.axes.mT).flatten(0, 1)
