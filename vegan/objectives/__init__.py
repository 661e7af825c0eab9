"""The terms of a GAN's losses. Each has its own set-up, losses and state."""

from vegan.objectives.base import Objective
