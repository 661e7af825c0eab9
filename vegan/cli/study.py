"""`vegan study`."""

import argparse
import os
from pathlib import Path

from vegan import cli
from vegan.errors import InputError
from vegan.training.studies.grid import read_cells
from vegan.training.studies.results import write_results
from vegan.training.studies.runner import cell_log, cell_run, run_cells

HEADLINES = ("L", "sliced_w2", "spread", "energy", "coverage90", "capacity")


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "vegan study",
        description="Fit and test a grid of configs and seeds. Run it again to go on.",
    )
    add = parser.add_argument
    add("--config", type=Path, required=True, help="a file with models, grid and seeds")
    add("--run_dir", type=Path, required=True, help="the study's folder")
    add("--workers", type=int, default=os.cpu_count(), help="cells at once (default: one a core)")
    options = parser.parse_args(argv[1:])
    if options.workers < 1:
        raise InputError(f"--workers must be at least 1, not {options.workers}")
    cells, study = read_cells(options.config), options.run_dir
    run_cells(cells, study, options.workers, cli.main)

    failed = [cell for cell in cells if not cell_run(study, cell).metrics.exists()]
    if finished := [cell for cell in cells if cell not in failed]:
        summary = write_results(finished, study)
        keys = list(summary.columns[: summary.columns.get_loc("seeds") + 1])
        shown = [name + end for name in HEADLINES if name in summary for end in ("", "_std")]
        print(summary[keys + shown[:6]].to_string(index=False, float_format="{:.4g}".format))
        print(f"Wrote {study / 'results.csv'}.")
    if failed:
        log = cell_log(study, failed[0])
        cause = "".join(log.read_text().strip().splitlines()[-1:])
        raise InputError(f"{len(failed)} of {len(cells)} cells failed. {log} ends: {cause}")
