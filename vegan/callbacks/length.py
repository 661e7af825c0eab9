"""Callbacks that decide how long a run is."""

from typing import Any

from lightning import Callback

from vegan.data import VicinalDataModule


class RunLength(Callback):
    """Takes the place of a model's default length. A trainer's own limits still hold."""

    def batches(self, model: Any, data: VicinalDataModule) -> int | None:
        """How many batches the run should last, or None for no opinion."""
        raise NotImplementedError
