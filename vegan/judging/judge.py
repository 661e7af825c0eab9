"""The callback behind `vegan test`."""

import json
import math
from pathlib import Path
from typing import Any

from lightning import Callback, Trainer

from vegan.data import PreparedData, Synthetic, VicinalDataModule
from vegan.errors import InputError
from vegan.io.files import write_text
from vegan.judging.capacity import capacity_sections
from vegan.judging.features import fit_probe, pretrained_features
from vegan.judging.held_out import draw_held_out, score_table
from vegan.judging.images import image_page
from vegan.judging.logs import read_logs
from vegan.judging.preview import log_picture
from vegan.judging.realism import score_realism
from vegan.judging.report.image_plots import training_curves
from vegan.judging.report.page import Page, Section, styled
from vegan.judging.table_page import table_page
from vegan.judging.truth import score_against_truth, truth_draws
from vegan.metrics.options import JudgeOptions
from vegan.models import ConditionalGAN
from vegan.sampling.sampler import Sampler


class Judge(Callback):
    """During `Trainer.test`, write `metrics.json` and `report.html` into `folder`.

    Args:
        options: The fields of `JudgeOptions`.
    """

    def __init__(self, folder: str | Path, **options: Any) -> None:
        self.report, self.options = Path(folder, "report.html"), JudgeOptions(**options)
        self.summary: list[str] = []
        self.notes: dict[str, Any] = {}

    def on_test_batch_start(
        self, trainer: Trainer, model: ConditionalGAN, *_: Any, **__: Any
    ) -> None:
        metrics = self.judge(trainer, model.sampler(), model.datamodule)
        model.log_dict(metrics, batch_size=1, logger=False)

    def judge(
        self, trainer: Trainer, sampler: Sampler, datamodule: VicinalDataModule
    ) -> dict[str, float]:
        """Write the files, and give the trainer's loggers `test/` metrics and `report/` plots."""
        if datamodule.source.test is None:
            _check_held_out(datamodule.prepared, sampler.training)
        metrics: dict[str, float] = {}
        with styled():
            page = self._page(sampler, datamodule, metrics)
        self.summary = [page.verdict.text, *(f"- {finding.text}" for finding in page.findings)]
        logged = {f"test/{name}": float(value) for name, value in metrics.items()}
        if trainer.is_global_zero:
            write_text(self.report, page.html())
            finite = {name: x if math.isfinite(x) else None for name, x in metrics.items()}
            record = {"verdict": page.verdict.text, "scored": page.scored, **finite, **self.notes}
            write_text(self.report.with_name("metrics.json"), json.dumps(record, indent=2) + "\n")
            for logger in trainer.loggers:
                logger.log_metrics(logged)
            if any(hasattr(logger, "log_image") for logger in trainer.loggers):
                for name, picture in page.pictures().items():
                    log_picture(trainer, f"report/{name}", picture)
        return logged

    def _page(
        self, sampler: Sampler, datamodule: VicinalDataModule, metrics: dict[str, float]
    ) -> Page:
        data = datamodule.prepared
        title = f"{sampler.training['model']} on {Path(data.source.name).name}"
        name, size = self.options.features, self.options.feature_size
        # First, so that a wrong name is refused before minutes of work.
        features = pretrained_features(name, size) if name and sampler.schema.image else None
        capacity = capacity_sections(sampler, data, self.options, metrics)
        if sampler.schema.image:
            probe = fit_probe(data, max(1, self.options.capacity_steps // 2))
            realism = score_realism(sampler, data, probe, features or probe.features)
            name = f"{name} at {size} pixels" if name and size else name
            name = name or "a small network trained on the training images"
            self.notes = {"features": name, "along": realism.along.to_dict("records")}
            page = image_page(title, sampler, data, metrics, realism, name)
        elif not len((batch := data.test_batch()).labels):
            raise InputError(
                f"{data.source.name}: no held-out row has a label; give --data.test_path"
            )
        else:
            held = draw_held_out(sampler, data, batch)
            scores = score_table(held)
            if isinstance(datamodule, Synthetic):
                draws = truth_draws(datamodule.rows)
                scores.metrics |= score_against_truth(sampler, datamodule.law, draws)
            page = table_page(title, held, scores)
            metrics |= scores.metrics
        page.sections[1:1] = capacity
        if curves := training_curves(read_logs(self.report.parent)):
            text = "Mean GOLD near 0 is no proof of quality: re-weighting pulls it there by itself."
            page.sections.append(Section("During training", text, curves))
        return page


def _check_held_out(data: PreparedData, metadata: dict[str, Any]) -> None:
    if data.fingerprint != metadata["fingerprint"]:
        raise InputError(
            f"{data.source.name}: the rows or their split have changed since the fit, so the "
            "held-out rows are not known; restore them, or give --data.test_path"
        )
    if metadata["test_rows_seen"]:
        raise InputError(
            f"{data.source.name}: the run went on from a model that held out other rows, and may "
            "have trained on these; give --data.test_path"
        )
