import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_fits_and_samples(route, here):
    source, pip = here / "source", (sys.executable, "-m", "pip", "--quiet")
    offline = ("--no-deps", "--no-build-isolation", "--no-index")
    shutil.copytree(ROOT / "vegan", source / "vegan")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    if route == "wheel":
        run(*pip, "wheel", *offline, "--wheel-dir", "dist", source)
        (package,) = Path("dist").glob("*.whl")
    else:
        git = ("git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com")
        for step in (["init", "--quiet"], ["add", "."], ["commit", "--message", "Copy"]):
            run(*git, *step)
        package = f"git+{source.as_uri()}"
    run(*pip, "install", *offline, "--target", "site", package)

    environment = os.environ | {"PYTHONPATH": str(here / "site")}
    found = run(sys.executable, "-c", "import vegan; print(vegan.__file__)", env=environment)
    assert found.startswith(str(here / "site"))
    assert (here / "site/vegan/judging/report/page.html").is_file()
    for line in (
        "fit --data Synthetic --trainer.max_steps 5",
        "sample runs/1 --label x=0 --out d.csv",
    ):
        run(here / "site/bin/vegan", *line.split(), env=environment)
    assert (here / "d.csv").read_text().startswith('"x","y0"')
