"""`vegan dashboard`."""

import argparse
from pathlib import Path

import wandb

from vegan.errors import InputError
from vegan.training.dashboard import sweep_dashboard


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "vegan dashboard", description="Build a dashboard for a sweep, and save it on wandb."
    )
    add = parser.add_argument
    add("sweep", metavar="ENTITY/PROJECT/ID", help="as `wandb sweep` printed it")
    add("--config", type=Path, required=True, help="the sweep's file")
    add("--dry_run", action="store_true", help="list the panels, and send nothing")
    options = parser.parse_args(argv[1:])
    if len(names := options.sweep.split("/")) != 3 or not all(names):
        raise InputError(f"a sweep is named ENTITY/PROJECT/ID, unlike {options.sweep!r}")
    dashboard = sweep_dashboard(options.config, *names)
    if options.dry_run:
        for section in dashboard.sections:
            print(f"{section.name}: {', '.join(type(each).__name__ for each in section.panels)}")
        return
    try:
        print(f"Saved {dashboard.save().url}")
    except wandb.Error as error:
        raise InputError(f"wandb did not save the dashboard: {error}") from None
