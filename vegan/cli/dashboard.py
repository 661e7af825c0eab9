"""`vegan dashboard`: a wandb workspace for a sweep."""

import argparse
from pathlib import Path

import wandb
import wandb_workspaces.reports.v2 as panels
import wandb_workspaces.workspaces as workspaces
import yaml

from vegan.errors import InputError

CURVES = "loss/generator", "loss/critic", "val/score", "gold/generated", "gold/real"
PICTURES = "preview", "report/draws", "report/calibration", "report/during_training"


def sweep_dashboard(path: Path, entity: str, project: str, sweep: str) -> workspaces.Workspace:
    """For the sweep with that ID, which was made from the file at `path`. Nothing is sent."""
    try:
        config = yaml.safe_load(path.read_bytes())
        goal, parameters = config["metric"]["name"], list(config["parameters"])
    except (yaml.YAMLError, KeyError, TypeError):
        raise InputError(f"{path}: is not a sweep with a `metric` and `parameters`") from None
    swept: list = [panels.Config(name) for name in parameters]
    reached = panels.SummaryMetric(goal)
    sections: dict[str, list] = {
        "Goal": [
            panels.ParallelCoordinatesPlot(
                columns=[panels.ParallelCoordinatesPlotColumn(each) for each in (*swept, reached)]
            ),
            panels.ParameterImportancePlot(with_respect_to=goal),
            *(panels.ScatterPlot(x=each, y=reached) for each in swept),
        ],
        "Training": [
            panels.LinePlot(title=name, x="trainer/global_step", y=[name])
            for name in dict.fromkeys((goal, *CURVES))
        ],
        "Pictures": [panels.MediaBrowser(media_keys=[name]) for name in PICTURES],
    }
    return workspaces.Workspace(
        entity,
        project,
        name=f"{path.stem} {sweep}",
        sections=[
            workspaces.Section(name, shown, is_open=True) for name, shown in sections.items()
        ],
        runset_settings=workspaces.RunsetSettings(filters=f"Sweep = {sweep!r}"),
    )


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
