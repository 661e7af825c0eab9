"""Callbacks. They only schedule: the work is done in the packages below."""

from vegan.callbacks.active import ActiveLearning
from vegan.callbacks.capacity import CapacityCurve
from vegan.callbacks.checkpoints import LastCheckpoint
from vegan.callbacks.preview import Preview
from vegan.callbacks.progress import Progress
from vegan.callbacks.t_star import StopAtTStar
from vegan.callbacks.truth_curve import TruthCurve

__all__ = [
    "ActiveLearning",
    "CapacityCurve",
    "LastCheckpoint",
    "Preview",
    "Progress",
    "StopAtTStar",
    "TruthCurve",
]
