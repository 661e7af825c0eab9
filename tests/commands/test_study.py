from pathlib import Path

import pandas as pd
import pytest

from tests.helpers import refusal

STUDY = """
models:
  default:
    data: Synthetic
    trainer.max_steps: 10
    trainer.callbacks: [TruthCurve]
    trainer.callbacks.points: 2
  broken: {data: Synthetic, model.generator: Nothing, grid: {data.rows: 50}}
grid:
  data.rows: [50, 400]
  data.dimension: 2
seeds: 2
"""
COMMAND = "study --config study.yaml --run_dir out --workers 2"


def test_a_study_survives_a_failed_cell_and_skips_what_is_finished(here):
    Path("study.yaml").write_text(STUDY)
    assert "2 of 6 cells failed" in refusal(COMMAND)
    cells, results = pd.read_csv("out/cells.csv"), pd.read_csv("out/results.csv")
    by_size = cells.groupby("data.rows").L
    assert results.L.tolist() == pytest.approx(by_size.mean().tolist())
    assert results.L_std.tolist() == pytest.approx(by_size.std().tolist())
    (law,) = pd.read_csv("out/table1.csv").itertuples()
    assert law.alpha_low < law.alpha < law.alpha_high
    assert results.L[1] == pytest.approx(law.L0 * 400**-law.alpha)
    assert Path("out/figure1.png").is_file()
    assert Path("out/figure2.png").is_file()

    stamps = {path: path.stat().st_mtime_ns for path in Path("out").rglob("metrics.json")}
    assert "no network 'Nothing'" in refusal(COMMAND)
    assert stamps == {path: path.stat().st_mtime_ns for path in stamps}
    Path("study.yaml").write_text(STUDY.replace("max_steps: 10", "max_steps: 11"))
    assert "other settings" in refusal(COMMAND)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("modles: {}", "did you mean 'models'"),
        ("", "`models` must"),
        ("models: {a: x.yaml}", "does not exist"),
    ],
)
def test_a_bad_study_is_refused(content, cause, here):
    Path("study.yaml").write_text(content)
    assert cause in refusal(COMMAND)
