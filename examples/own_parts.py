"""A generator and a dataset of your own."""

import torch
from torch import nn
from torch.utils.data import Dataset

from vegan.nets.generator import Generator


class Perceptron(Generator):
    def __init__(self, layout, width=64):
        super().__init__(layout, latent=8)
        self.layers = nn.Sequential(
            nn.Linear(self.latent + layout.labels.width, width),
            nn.SiLU(),
            nn.Linear(width, layout.size),
            nn.Unflatten(1, layout.shape),
        )

    def forward(self, noise, labels):
        return self.layers(torch.cat([noise, self.layout.labels.features(labels)], 1))


class Rings(Dataset):
    """Points on a circle, labelled with its radius."""

    def __len__(self):
        return 500

    def __getitem__(self, index):
        radius, angle = 1 + index / 500, torch.tensor(2.4 * index)
        return {"x": radius * angle.cos(), "y": radius * angle.sin()}, {"radius": radius}
