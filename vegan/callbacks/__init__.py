"""Callbacks. They only schedule: the work is done in the packages below."""

from vegan.callbacks.active import ActiveLearning
from vegan.callbacks.checkpoints import LastCheckpoint
from vegan.callbacks.collapse import CollapseWarning
from vegan.callbacks.periodic import CapacityCurve, Preview, TruthCurve
from vegan.callbacks.progress import Progress
from vegan.callbacks.t_star import StopAtTStar
