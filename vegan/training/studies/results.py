"""A study's tables, and for a grid of sizes on the paper's law, its Table 1 and figures."""

import json
from pathlib import Path

import pandas as pd

from vegan.io.files import replacing
from vegan.io.tables import write_table
from vegan.judging.logs import read_logs
from vegan.judging.report import scaling_plots
from vegan.judging.report.page import png, styled
from vegan.maths.power_law import fit_power_law
from vegan.training.studies.grid import Cell
from vegan.training.studies.runner import cell_run

ROWS, DIMENSION = "data.rows", "data.dimension"


def write_results(cells: list[Cell], study: Path) -> pd.DataFrame:
    """Write `cells.csv` and `results.csv` for finished cells, and return the second."""
    keys = ["model", *dict.fromkeys(key for cell in cells for key in cell.point)]
    runs = pd.DataFrame([_row(cell, study) for cell in cells])
    write_table(iter([runs]), study / "cells.csv")
    groups = runs.drop(columns="seed").groupby(keys, sort=False, dropna=False)
    summary = groups.agg(["mean", "std"])
    summary.columns = [name if kind == "mean" else f"{name}_std" for name, kind in summary.columns]
    summary = pd.concat([groups.size().rename("seeds"), summary], axis=1).reset_index()
    write_table(iter([summary]), study / "results.csv")
    if "L" in runs and set(keys) == {"model", ROWS, DIMENSION}:
        _write_scaling(runs.rename(columns={ROWS: "N", DIMENSION: "d_y"}), cells, study)
    return summary


def _row(cell: Cell, study: Path) -> dict:
    metrics = json.loads(cell_run(study, cell).metrics.read_text())
    point = {k: json.dumps(v) if isinstance(v, list | dict) else v for k, v in cell.point.items()}
    numbers = {name: value for name, value in metrics.items() if isinstance(value, int | float)}
    return {"model": cell.model, **point, "seed": cell.seed, **numbers}


def _write_scaling(runs: pd.DataFrame, cells: list[Cell], study: Path) -> None:
    fits = [
        {"model": model, "d_y": dimension, **fit_power_law(group.N, group.L)._asdict()}
        for (model, dimension), group in runs.groupby(["model", "d_y"], sort=False)
        if group.N.nunique() > 1
    ]
    laws = pd.DataFrame(fits, columns=["model", "d_y", "L0", "alpha", "alpha_low", "alpha_high"])
    write_table(iter([laws]), study / "table1.csv")
    logs = [
        read_logs(cell_run(study, cell).path).assign(
            model=cell.model, N=cell.point[ROWS], d_y=cell.point[DIMENSION]
        )
        for cell in cells
    ]
    with styled():
        figures = {
            "figure1.png": scaling_plots.figure_1(pd.concat(logs), runs, laws),
            "figure2.png": scaling_plots.figure_2(runs, laws),
        }
    for name, figure in figures.items():
        with replacing(study / name) as scratch:
            scratch.write_bytes(png(figure))
