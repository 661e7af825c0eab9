"""Rows drawn from a known law."""

from typing import Any, Literal

from vegan.columns.schema import Schema
from vegan.data.laws import Cube, Law, SixGaussians
from vegan.data.source import Rows, Source
from vegan.data.vicinal import VicinalDataModule
from vegan.errors import InputError
from vegan.maths.seeds import stream

TEST_ROWS = 1000


class Synthetic(VicinalDataModule):
    """A known law, with its truth for scoring.

    Args:
        law: The VE-cGAN paper's sliding cube (Eq. 35), or the GOLD poster's six Gaussians.
        rows: N, the number of training rows.
        dimension: d_y, the cube's number of outputs.
    """

    def __init__(
        self,
        law: Literal["cube", "gaussians"] = "cube",
        rows: int = 1000,
        dimension: int = 4,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        if law not in ("cube", "gaussians"):
            raise InputError(f"the law is 'cube' or 'gaussians', not {law!r}")
        if rows < 3 or dimension < 1:
            raise InputError("Synthetic needs at least 3 rows and 1 dimension")
        self.rows = rows
        self.law: Law = Cube(dimension) if law == "cube" else SixGaussians()

    def load(self, schema: Schema | None) -> Source:
        if schema and schema != self.law.schema:
            raise InputError("the model was trained on other columns than this law's")
        train, test = self._draw(self.rows, "train"), self._draw(TEST_ROWS, "test")
        return Source(
            self.law.schema,
            train,
            test,
            density=self.law.density(train.labels),
            name="the known law",
            test_name="a fresh draw",
        )

    def _draw(self, rows: int, purpose: str) -> Rows:
        rng = stream(self.seed, purpose, rows)
        labels = self.law.labels(rows, rng)
        return Rows(labels, self.law.outputs(labels, 1, rng)[:, 0])
