"""The callback behind `vegan test`."""

import json
import math
from pathlib import Path
from typing import Any

from lightning import Callback, Trainer

from vegan.data import Batch, Synthetic
from vegan.data.truth import score_against_truth
from vegan.errors import InputError
from vegan.files import write_text
from vegan.judging.held_out import draw_held_out
from vegan.judging.table_page import table_page
from vegan.judging.table_scores import score_table
from vegan.report.page import styled


class Judge(Callback):
    """During `Trainer.test`, write `metrics.json` and `report.html` into `folder`."""

    def __init__(self, folder: str | Path) -> None:
        self.report = Path(folder, "report.html")
        self.summary: list[str] = []

    def on_test_batch_start(
        self, trainer: Trainer, pl_module: Any, batch: Batch, *_: Any, **__: Any
    ) -> None:
        data, sampler = pl_module.data, pl_module.sampler()
        if data.source.test is None and data.fingerprint != sampler.training["fingerprint"]:
            raise InputError(
                f"{data.source.name}: the rows or their split have changed since the fit, so the "
                "held-out rows are not known; restore them, or give --data.test_path"
            )
        held = draw_held_out(sampler, data, batch.to("cpu"))
        scores = score_table(held)
        if isinstance(data, Synthetic):
            scores.metrics |= score_against_truth(sampler, data.law)
        with styled():
            page = table_page(
                f"{sampler.training['model']} on {Path(data.source.name).name}", held, scores
            )
            write_text(self.report, page.html())

        self.summary = [page.verdict.text, *(f"- {finding.text}" for finding in page.findings)]
        finite = {name: x if math.isfinite(x) else None for name, x in scores.metrics.items()}
        record = {"verdict": page.verdict.text, "scored": page.scored, **finite}
        write_text(self.report.with_name("metrics.json"), json.dumps(record, indent=2) + "\n")
        pl_module.log_dict({f"test/{k}": float(x) for k, x in scores.metrics.items()}, batch_size=1)
