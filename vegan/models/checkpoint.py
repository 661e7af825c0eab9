"""What a checkpoint holds under the key `vegan`, beside Lightning's own state."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from torch import Tensor

from vegan.columns.schema import Schema
from vegan.errors import InputError
from vegan.io.migrations import FORMAT_VERSION, migrate_checkpoint
from vegan.models.recipe import Recipe


@dataclass(frozen=True)
class SavedRun:
    """`objectives` has each objective's state, under the name of its class."""

    schema: Schema
    recipe: Recipe
    seed: int
    metadata: dict[str, Any]
    objectives: dict[str, dict[str, Tensor]]

    def write(self, checkpoint: dict[str, Any]) -> None:
        plain = {"schema": self.schema.to_plain(), "recipe": asdict(self.recipe)}
        checkpoint["vegan"] = vars(self) | plain | {"format_version": FORMAT_VERSION}

    @classmethod
    def read(cls, checkpoint: dict[str, Any]) -> Self:
        saved = migrate_checkpoint(checkpoint)["vegan"]
        schema, recipe = Schema.from_plain(saved["schema"]), Recipe.from_plain(saved["recipe"])
        return cls(schema, recipe, saved["seed"], saved["metadata"], saved["objectives"])


def check_shapes(state: dict[str, Any], saved: dict[str, Any]) -> None:
    def shapes(state: dict[str, Any]) -> dict:
        return {name: value.shape for name, value in state.items() if "_extra_state" not in name}

    if shapes(state) != shapes(saved):
        raise InputError("the checkpoint holds other networks than these options describe")
