"""Callbacks. They only schedule: the work is done in the packages below."""

from vegan.callbacks.checkpoints import LastCheckpoint
from vegan.callbacks.progress import Progress
from vegan.callbacks.t_star import StopAtTStar
from vegan.callbacks.truth_curve import TruthCurve

__all__ = ["LastCheckpoint", "Progress", "StopAtTStar", "TruthCurve"]
