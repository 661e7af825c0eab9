"""Every shipped config runs, on miniature data."""

import shutil
from pathlib import Path

import pytest
import yaml

import vegan
from tests.pictures import shaded_folder
from vegan.cli import main
from vegan.training.studies.grid import read_cells

ROOT = Path(__file__).parent.parent / "configs"
FILES = sorted(
    path for path in ROOT.rglob("*.yaml") if path.parent.name in ("paper", "gold", "studies")
)
STUDIES = [path for path in FILES if "models" in yaml.safe_load(path.read_text())]
RECIPES = [path for path in FILES if path not in STUDIES]


@pytest.fixture(autouse=True)
def _few_calibration_draws(monkeypatch):
    """The poster's large networks would spend most of each run on them."""
    monkeypatch.setattr("vegan.models.rejectors.LEAST_DRAWS", 2)


def run_briefly(arguments, config, sets):
    text = config.read_text() if config else ""
    steps = 5 if "ActiveLearning" in text else 1
    brief = [
        f"--trainer.max_steps={steps}",
        "--data.batch_size=8",
        "--trainer.enable_checkpointing=false",
    ]
    if "Torchvision" in text:
        brief += [f"--data.root={sets}"]
    else:
        brief += ["--data.rows=100", "--data.dimension=4"]
    if "CapacityCurve" in text:
        brief += ["--trainer.callbacks.steps=2"]
    if "ActiveLearning" in text:
        brief += ["--trainer.callbacks.capacity_steps=2", "--trainer.callbacks.validation=20"]
        brief += ["--trainer.callbacks.looks=1"]
    main(["fit", *arguments, *brief, "--run_dir=run"])
    model = vegan.load("run")
    shutil.rmtree("run")
    return model


@pytest.mark.parametrize("path", RECIPES, ids=lambda path: path.stem)
def test_a_recipe_runs(path, sets, here):
    model = run_briefly([f"--config={path}"], path, sets)
    assert model.training["model"] == yaml.safe_load(path.read_text())["model"]["class_path"]


@pytest.mark.parametrize("path", STUDIES, ids=lambda path: path.stem)
def test_a_study_names_distinct_cells_that_run(path, sets, here):
    cells = read_cells(path)
    assert len({cell.name for cell in cells}) == len(cells) > 1
    # Recipes are run above, so one cell of each set of overridden options will do.
    kinds = {str(sorted(cell.options)): cell for cell in cells}
    for cell in kinds.values():
        config = cell.options.get("config")
        named = config and yaml.safe_load(Path(config).read_text())["model"]["class_path"]
        model = run_briefly(cell.arguments, config and Path(config), sets)
        assert model.training["model"] == cell.options.get("model", named or "VECGAN")


def test_the_papers_grid_is_whole():
    cells = [cell for cell in read_cells(ROOT / "paper/scaling.yaml") if cell.model == "baseline"]
    assert len(cells) == 7 * 6 * 20


@pytest.mark.parametrize("side", [64, 128])
def test_a_preset_draws_images_of_its_size(side, here):
    brief = ["--trainer.max_steps=1", "--data.batch_size=2", "--trainer.enable_checkpointing=false"]
    data = f"--data.path={shaded_folder(here / 'shades', 2)}"
    main(["fit", f"--config={ROOT}/images/{side}.yaml", data, *brief, "--run_dir=run"])
    assert vegan.load("run").sample().images.shape == (3, side, side, 1)
