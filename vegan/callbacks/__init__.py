"""Callbacks. They only schedule: the work is done in the packages below."""

from vegan.callbacks.checkpoints import LastCheckpoint
from vegan.callbacks.progress import Progress

__all__ = ["LastCheckpoint", "Progress"]
