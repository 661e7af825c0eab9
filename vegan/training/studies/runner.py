"""Running a study's cells, each in a process of its own."""

import multiprocessing
import os
import shutil
import sys
from collections.abc import Callable
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from vegan.errors import InputError
from vegan.io.files import write_text
from vegan.training.folder import RunFolder
from vegan.training.studies.grid import Cell

Command = Callable[[list[str]], None]


def cell_run(study: Path, cell: Cell) -> RunFolder:
    return RunFolder(study / "cells" / cell.name / "run")


def cell_log(study: Path, cell: Cell) -> Path:
    return cell_run(study, cell).path.with_name("console.log")


def run_cells(cells: list[Cell], study: Path, workers: int, command: Command) -> None:
    """Run what is not finished. `command` takes the arguments of `vegan`."""
    _claim(cells, study)
    waiting = [cell for cell in cells if not cell_run(study, cell).metrics.exists()]
    # A fork server imports Lightning once, and a cell that crashes takes nothing else with it.
    forks = "forkserver" in multiprocessing.get_all_start_methods()
    context: Any = multiprocessing.get_context("forkserver" if forks else "spawn")
    context.set_forkserver_preload(["vegan.cli.trainer", "vegan.judging", "ot"])
    threads = max(1, torch.get_num_threads() // workers)
    running: dict[Any, Any] = {}
    with tqdm(
        desc="Study", total=len(cells), initial=len(cells) - len(waiting), unit=" cells"
    ) as bar:
        try:
            while waiting or running:
                while waiting and len(running) < workers:
                    arguments = command, study, waiting.pop(0), threads
                    process = context.Process(target=_run_cell, args=arguments)
                    process.start()
                    running[process.sentinel] = process
                for sentinel in wait(list(running)):
                    running.pop(sentinel).join()
                    bar.update()
        finally:
            for process in running.values():
                process.kill()


def _claim(cells: list[Cell], study: Path) -> None:
    """Results are never mixed with those of other settings. A cell with no run may change."""
    if not (study / "cells").is_dir():
        RunFolder.unused(study)
    for cell in cells:
        run = cell_run(study, cell)
        record = run.path.with_name("settings.json")
        if (run.model.exists() or run.checkpoint.exists()) and record.read_text() != cell.identity:
            raise InputError(f"{run.path}: was run with other settings; choose a new --run_dir")
        write_text(record, cell.identity)


def _run_cell(command: Command, study: Path, cell: Cell, threads: int) -> None:
    def fit(*arguments: str) -> None:
        sys.argv[1:] = "fit", *arguments  # Lightning starts any further processes from these
        command(sys.argv[1:])

    run = cell_run(study, cell)
    torch.set_num_threads(threads)
    with cell_log(study, cell).open("w") as log:
        for descriptor in (1, 2):
            os.dup2(log.fileno(), descriptor)
    if run.checkpoint.exists() and not run.model.exists():
        fit("--config", str(run.config), "--ckpt_path", "last")
    elif not run.model.exists():
        shutil.rmtree(run.path, ignore_errors=True)
        fit(*cell.arguments, "--run_dir", str(run.path))
    command(["test", "--run_dir", str(run.path)])
