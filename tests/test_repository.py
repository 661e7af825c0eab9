"""The docs, notebooks and other files around the package."""

import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pandas as pd
import pytest

from tests.helpers import vegan_command

ROOT = Path(__file__).parent.parent


def run(*module):
    done = subprocess.run([sys.executable, "-m", *module], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_docs_site_builds_strictly(tmp_path):
    run("mkdocs", "build", "--site-dir", tmp_path)
    assert "own_row_weight" in (tmp_path / "api/index.html").read_text()


def test_the_map_of_the_papers_names_real_functions_and_tests():
    rows = re.findall(
        r"\| `([\w.]+)` \| `([\w/.]+)::(\w+)` \|", (ROOT / "docs/papers.md").read_text()
    )
    assert len(rows) == (ROOT / "docs/papers.md").read_text().count("::") > 25
    for function, file, test in rows:
        assert pkgutil.resolve_name(f"vegan.{function}")
        assert f"def {test}(" in (ROOT / "tests" / file).read_text()


@pytest.mark.parametrize("name", ["relativistic.py", "own_parts.py"])
def test_the_guide_shows_the_files_that_are_tested(name):
    assert (ROOT / "examples" / name).read_text() in (ROOT / "docs/subclassing.md").read_text()


def test_the_tutorial_runs(here, monkeypatch):
    monkeypatch.setattr("vegan.models.table_recipes._growth", lambda *_, **__: 0.05)  # short fits
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "docs/index.md").read_text(), re.S)
    names = {}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        for line in code.splitlines() * (language == "sh"):
            vegan_command(line.removeprefix("vegan ").replace("--n 200", "--n 20"))
    assert list(pd.read_csv("bands.csv"))[-3:] == ["quantile", "bp", "progression"]
    assert pd.read_csv("worst.csv").bmi.mean() > names["patients"].bmi.mean() + 1
    assert pd.read_csv("older.csv").eval("age > 60 and bp < 90").sum() == 100
    assert names["scenarios"].path.nunique() == 200
    assert names["regressor"].score(names["X"][400:], names["y"][400:]) > 0.3


@pytest.mark.parametrize("name", ["table", "gold", "new_gan"])
def test_a_notebook_runs_and_draws(name, here):
    book = nbformat.read(ROOT / f"notebooks/{name}.ipynb", as_version=4)
    for cell in book.cells:
        cell.source = re.sub(r"STEPS = \d+", "STEPS = 3", cell.source)
    nbclient.execute(book, cwd=here, timeout=300)
    assert "image/png" in book.cells[-1].outputs[-1].data


@pytest.mark.parametrize(
    ("schema", "file"),
    [
        ("citation-file-format", "CITATION.cff"),
        ("github-workflows", ".github/workflows/test.yml"),
        ("compose-spec", "docker/compose.yaml"),
    ],
)
def test_a_file_fits_its_schema(schema, file):
    options = f"--builtin-schema=vendor.{schema}", "--force-filetype=yaml"
    run("check_jsonschema", *options, file)


@pytest.mark.parametrize("kind", ["cpu", "cuda"])
def test_an_image_copies_files_that_exist_and_drops_root(kind):
    text = (ROOT / f"docker/{kind}.Dockerfile").read_text()
    copied = [name for line in re.findall("^COPY (.*) ", text, re.M) for name in line.split()]
    assert "vegan" in copied
    for name in copied:
        assert (ROOT / name).exists()
        assert f"!{name}\n" in (ROOT / ".dockerignore").read_text()
    assert re.findall("^USER (.*)", text, re.M) == ["1000"]
