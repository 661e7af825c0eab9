"""A wandb workspace for a sweep."""

from pathlib import Path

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
