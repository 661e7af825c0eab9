"""Pictures of a run as it goes."""

from pathlib import Path
from typing import Any

from lightning import Trainer

from vegan.callbacks.periodic import Periodic
from vegan.data.preview import PREVIEW_COLUMNS, preview
from vegan.files import replacing
from vegan.sampling.images import grid
from vegan.sampling.sampler import Sampler


class Preview(Periodic):
    """Saves a grid of images at fixed noise, a row a label, as `previews/UPDATE.png`.

    A logger that takes pictures gets it as `preview`.
    """

    def look(self, trainer: Trainer, model: Any, sampler: Sampler) -> dict[str, float]:
        picture = grid(preview(sampler, model.data)[1].flatten(0, 1), PREVIEW_COLUMNS)
        path = Path(trainer.default_root_dir, "previews", f"{trainer.global_step:06d}.png")
        with replacing(path) as scratch:
            picture.save(scratch, "PNG")
        log_picture(trainer, "preview", picture)
        return {}


def log_picture(trainer: Trainer, name: str, picture: Any) -> None:
    for logger in trainer.loggers:
        if hasattr(logger, "log_image"):
            logger.log_image(name, [picture])
