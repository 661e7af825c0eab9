"""A study's file, expanded into cells."""

import itertools
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from vegan.errors import InputError, blame, suggest

KEYS = ("models", "grid", "seeds")


@dataclass(frozen=True)
class Cell:
    """One run: a named model's options of `vegan fit`, a point of the grid, and a seed."""

    model: str
    options: dict[str, Any]
    point: dict[str, Any]
    seed: int

    @property
    def name(self) -> str:
        parts = [self.model, *(f"{key}={_text(value)}" for key, value in self.point.items())]
        return quote(",".join([*parts, f"seed={self.seed}"]), safe=",=")

    @property
    def arguments(self) -> list[str]:
        options = self.options | self.point | {"seed_everything": self.seed}
        # Configs go first, so that the rest overrides them.
        pairs = sorted(options.items(), key=lambda pair: pair[0] != "config")
        return [f"--{key}={_text(value)}" for key, value in pairs]

    @property
    def identity(self) -> str:
        """All that decides the result, wherever the files lie."""
        config = self.options.get("config")
        settings = config and OmegaConf.to_container(OmegaConf.load(config))
        return json.dumps([self.options | {"config": settings}, self.point, self.seed])


def read_cells(path: Path) -> list[Cell]:
    """Seed by seed, so that a study cut short covers the whole grid."""
    with blame(path):
        try:
            study: Any = OmegaConf.to_container(OmegaConf.load(path), resolve=True)
        except (YAMLError, OmegaConfBaseException) as error:
            raise InputError(f"cannot be read: {error}") from None
        if unknown := [key for key in study if key not in KEYS]:
            raise InputError(f"{unknown[0]!r} is not a key of a study; {suggest(unknown[0], KEYS)}")
        if not study or not isinstance(study.get("models"), dict):
            raise InputError("`models` must give each name its options of `vegan fit`")
        seeds = study.get("seeds", 1)
        seeds = range(seeds) if isinstance(seeds, int) else seeds
        if not (
            seeds and isinstance(seeds, range | list) and isinstance(study.get("grid", {}), dict)
        ):
            raise InputError("`seeds` is a count or a list, and `grid` gives options their values")
        cells = []
        for model, given in study["models"].items():
            options = dict(given) if isinstance(given, dict) else {"config": given}
            grid = study.get("grid", {}) | options.pop("grid", {})
            if "config" in options:
                options["config"] = str(path.parent.absolute() / str(options["config"]))
                if not Path(options["config"]).is_file():
                    raise InputError(f"{model!r} names {options['config']}, which does not exist")
            axes = [values if isinstance(values, list) else [values] for values in grid.values()]
            for values, seed in itertools.product(itertools.product(*axes), seeds):
                cells.append(Cell(str(model), options, dict(zip(grid, values, strict=True)), seed))
    return sorted(cells, key=lambda cell: cell.seed)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
