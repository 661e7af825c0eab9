"""The callback behind `vegan test`."""

import json
from pathlib import Path
from typing import Any

from lightning import Callback, Trainer

from vegan.data import PreparedData, Synthetic, Table
from vegan.errors import InputError
from vegan.io.files import write_text
from vegan.judging.capacity import capacity_sections
from vegan.judging.images import image_page
from vegan.judging.logs import read_logs
from vegan.judging.preview import log_picture
from vegan.judging.report.image_plots import training_curves
from vegan.judging.report.page import Page, Section, styled
from vegan.judging.tables import table_findings, weigh
from vegan.judging.tables.folds import describe_rows, trial_of
from vegan.judging.tables.page import table_sections
from vegan.judging.truth import score_against_truth, truth_draws
from vegan.judging.verdict import overall, record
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
        metrics = self.judge(trainer, model.sampler(), model)
        model.log_dict(metrics, batch_size=1, logger=False)

    def judge(self, trainer: Trainer, sampler: Sampler, model: ConditionalGAN) -> dict[str, float]:
        """Write the files, and give the trainer's loggers `test/` metrics and `report/` plots."""
        if model.data.source.test is None:
            _check_held_out(model.data, sampler.training)
        metrics: dict[str, float] = {}
        with styled():
            page = self._page(sampler, model, metrics)
        self.summary = [page.verdict.text, *(f"- {finding}" for finding in page.findings)]
        logged = {f"test/{name}": float(value) for name, value in metrics.items()}
        if trainer.is_global_zero:
            write_text(self.report, page.html())
            figures = record(page.findings, page.scored, metrics) | self.notes
            write_text(self.report.with_name("metrics.json"), json.dumps(figures, indent=2) + "\n")
            for logger in trainer.loggers:
                logger.log_metrics(logged)
            if any(hasattr(logger, "log_image") for logger in trainer.loggers):
                for name, picture in page.pictures().items():
                    log_picture(trainer, f"report/{name}", picture)
        return logged

    def _page(self, sampler: Sampler, model: ConditionalGAN, metrics: dict[str, float]) -> Page:
        data = model.data
        title = f"{sampler.training['model']} on {Path(data.source.name).name}"
        if sampler.schema.image:
            page, self.notes = image_page(title, sampler, data, self.options, metrics)
        else:
            page = _table_page(title, sampler, model, metrics)
            page.sections += capacity_sections(sampler, data, self.options, metrics)
        if curves := training_curves(read_logs(self.report.parent)):
            text = "Mean GOLD near 0 is no proof of quality: re-weighting pulls it there by itself."
            page.sections.append(Section("During training", text, [curves], wide=True))
        return page


def _table_page(
    title: str, sampler: Sampler, model: ConditionalGAN, metrics: dict[str, float]
) -> Page:
    data, datamodule, forecast = model.data, model.datamodule, None
    if data.source.forecasts and data.source.test is None and isinstance(datamodule, Table):
        from vegan.training.backtest import backtest

        forecast = backtest(model, datamodule, sampler.training["steps"])
    evidence = weigh(trial_of(sampler, data, forecast))
    metrics |= evidence.metrics
    if isinstance(datamodule, Synthetic):
        metrics |= score_against_truth(sampler, datamodule.law, truth_draws(datamodule.rows))
    findings = table_findings(evidence)
    scored = f"{describe_rows(data, int(metrics['rows']))} {data.source.left_out}".strip()
    return Page(title, overall(findings), findings, scored, table_sections(evidence, metrics))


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
