"""The callback behind `vegan test`."""

import json
import math
from pathlib import Path
from typing import Any

from lightning import Callback, Trainer

from vegan.callbacks.preview import log_picture
from vegan.data import Batch, Synthetic, VicinalDataModule
from vegan.data.capacity import drawn_capacity, real_capacity
from vegan.data.logs import read_logs
from vegan.data.truth import score_against_truth, truth_draws
from vegan.errors import InputError
from vegan.files import write_text
from vegan.judging.held_out import draw_held_out
from vegan.judging.images import image_page
from vegan.judging.pretrained import Features, pretrained_features
from vegan.judging.probe import fit_probe
from vegan.judging.realism import score_realism
from vegan.judging.table_page import table_page
from vegan.judging.table_scores import score_table
from vegan.metrics.options import JudgeOptions
from vegan.report.image_plots import training_curves
from vegan.report.page import Page, Section, styled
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

    def on_test_batch_start(self, trainer: Trainer, pl_module: Any, *_: Any, **__: Any) -> None:
        metrics = self.judge(trainer, pl_module.sampler(), pl_module.data)
        pl_module.log_dict(metrics, batch_size=1, logger=False)

    def judge(
        self, trainer: Trainer, sampler: Sampler, data: VicinalDataModule
    ) -> dict[str, float]:
        """Write the files, and give the trainer's loggers `test/` metrics and `report/` plots."""
        if data.source.test is None:
            _check_held_out(data, sampler.training)
        metrics: dict[str, float] = {}
        with styled():
            page = self._page(sampler, data, next(iter(data.test_dataloader())), metrics)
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
        self, sampler: Sampler, data: VicinalDataModule, batch: Batch, metrics: dict[str, float]
    ) -> Page:
        title = f"{sampler.training['model']} on {Path(data.source.name).name}"
        name, size = self.options.features, self.options.feature_size
        # First, so that a wrong name is refused before minutes of work.
        features = pretrained_features(name, size) if name and sampler.schema.image else None
        capacity = self._capacity(sampler, data, metrics)
        if sampler.schema.image:
            page = self._image_page(title, sampler, data, metrics, features)
        elif not len(batch.labels):
            raise InputError(
                f"{data.source.name}: no held-out row has a label; give --data.test_path"
            )
        else:
            held = draw_held_out(sampler, data, batch)
            scores = score_table(held)
            if isinstance(data, Synthetic):
                scores.metrics |= score_against_truth(sampler, data.law, truth_draws(data.rows))
            page = table_page(title, held, scores)
            metrics |= scores.metrics
        page.sections[1:1] = capacity
        if curves := training_curves(read_logs(self.report.parent)):
            text = "Mean GOLD near 0 is no proof of quality: re-weighting pulls it there by itself."
            page.sections.append(Section("During training", text, curves))
        return page

    def _image_page(
        self,
        title: str,
        sampler: Sampler,
        data: VicinalDataModule,
        metrics: dict[str, float],
        features: Features | None,
    ) -> Page:
        name, size = self.options.features, self.options.feature_size
        probe = fit_probe(data, max(1, self.options.capacity_steps // 2))
        realism = score_realism(sampler, data, probe, features or probe.features)
        name = f"{name} at {size} pixels" if name and size else name
        name = name or "a small network trained on the training images"
        self.notes = {"features": name, "along": realism.along.to_dict("records")}
        return image_page(title, sampler, data, metrics, realism, name)

    def _capacity(
        self, sampler: Sampler, data: VicinalDataModule, metrics: dict[str, float]
    ) -> list[Section]:
        # Some members of an ensemble have trained on each test row.
        stored = sampler.rejector and sampler.generator.members == 1
        applies = sampler.schema.has_class_label and (sampler.schema.image or stored)
        if not (applies and len(test := data.test_rows())):
            return []
        metrics["capacity"] = drawn_capacity(sampler, test, self.options.capacity_steps)
        metrics["real_capacity"] = real_capacity(data, test, self.options.capacity_steps)
        table = [["Trained on", "Accuracy (%)"], ["draws", f"{metrics['capacity']:.2f}"]]
        for level in self.options.rejection or ():
            capacity = drawn_capacity(sampler, test, self.options.capacity_steps, level)
            metrics[f"capacity_rejection_{level}"] = capacity
            metrics[f"acceptance_{level}"] = sampler.acceptance or 0
            table.append([f"draws under rejection at {level}", f"{capacity:.2f}"])
        table.append(["real rows, with any hidden labels", f"{metrics['real_capacity']:.2f}"])
        text = f"One small classifier, trained on each set and tested on {len(test):,} real rows."
        return [Section("Fitting capacity", text, table=table)]


def _check_held_out(data: VicinalDataModule, facts: dict[str, Any]) -> None:
    if data.fingerprint != facts["fingerprint"]:
        raise InputError(
            f"{data.source.name}: the rows or their split have changed since the fit, so the "
            "held-out rows are not known; restore them, or give --data.test_path"
        )
    if facts["test_rows_seen"]:
        raise InputError(
            f"{data.source.name}: the run went on from a model that held out other rows, and may "
            "have trained on these; give --data.test_path"
        )
