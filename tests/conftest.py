import os

os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false", OMP_NUM_THREADS="1")

import pytest
import torch

from tests.helpers import days_frame, fit_table, vegan_command
from tests.pictures import standard_sets

torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.fixture
def days():
    return days_frame()


@pytest.fixture(scope="session")
def days_model():
    return fit_table(days_frame(), ["temp", "kind"], steps=150, ignore="date")


@pytest.fixture(scope="session")
def days_run(tmp_path_factory):
    """A finished run, beside its table. Tests that change either work on a copy."""
    folder = tmp_path_factory.mktemp("days")
    days_frame().to_csv(folder / "days.csv", index=False)
    vegan_command(
        f"fit --data Table --data.path {folder}/days.csv --data.labels '[temp, kind]' "
        f"--data.ignore date --trainer.max_steps 150 --run_dir {folder}/run"
    )
    return folder / "run"


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def _standard_sets(tmp_path_factory):
    return standard_sets(tmp_path_factory.mktemp("sets"))


@pytest.fixture
def sets(_standard_sets, monkeypatch):
    """Miniature files cannot have the checksums of the real ones."""
    monkeypatch.setattr("torchvision.datasets.utils.check_md5", lambda *_, **__: True)
    return _standard_sets
