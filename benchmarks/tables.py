"""Time fit and sample on a table of 4 labels and 8 outputs, through the commands and Python."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch

import vegan
from benchmarks.common import show, timed_command

LABELS = ["a", "b", "c", "kind"]
CONDITIONS, DRAWS = 1000, 200


def make_table(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    x, kind = rng.normal(size=(rows, 3)), rng.integers(3, size=rows)
    noise = rng.gamma(2, 0.2, (rows, 8)) * (1 + kind[:, None])
    outputs = pd.DataFrame(np.sin(x @ rng.normal(size=(3, 8))) + noise).add_prefix("y")
    return outputs.assign(a=x[:, 0], b=x[:, 1], c=x[:, 2], kind=np.array(list("pqr"))[kind])


def measure(rows: int, folder: Path) -> dict[str, float]:
    table, run = make_table(rows), folder / f"run{rows}"
    conditions = table[LABELS][:CONDITIONS]
    table.to_csv(folder / "table.csv", index=False)
    conditions.to_csv(folder / "conditions.csv", index=False)
    fit = ["--data", "Table", "--data.path", folder / "table.csv", "--data.labels", LABELS]
    sample = [
        "--conditions",
        folder / "conditions.csv",
        "--n",
        DRAWS,
        "--out",
        folder / "d.parquet",
    ]
    figures = {
        "rows": rows,
        "fit_command_s": timed_command("fit", *fit, "--run_dir", run),
        "test_command_s": timed_command("test", "--run_dir", run),
        "sample_command_s": timed_command("sample", run, *sample),
    }
    fit_table = vegan.fit  # the first use imports Lightning
    start = time.perf_counter()
    model = fit_table(table, LABELS, trainer={"enable_progress_bar": False})
    fitted = time.perf_counter()
    model.sample(conditions, DRAWS)
    return figures | {
        "fit_python_s": fitted - start,
        "sample_python_s": time.perf_counter() - fitted,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 100_000])
    sizes = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        results = [measure(rows, Path(folder)) for rows in sizes]
    show(results, draws=CONDITIONS * DRAWS, threads=torch.get_num_threads())


if __name__ == "__main__":
    main()
