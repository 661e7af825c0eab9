"""Time and peak memory of each command and its Python form, on small and large inputs."""

import argparse
import os
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

import vegan
from benchmarks.common import VEGAN, cost_of, show
from benchmarks.inputs import LABELS, Blobs, make_folder, make_mixed_table, make_series, make_table
from benchmarks.pace import Pace, bare_pace
from vegan.io.tables import write_table
from vegan.judging import Judge
from vegan.sampling.queries import choose_queries

Rows = Iterator[dict[str, Any]]
QUIET = {"enable_progress_bar": False}
IMAGE_STEPS = 100


def command(what: str, *arguments: object, **options: Any) -> dict[str, Any]:
    return {"what": what, **cost_of(*VEGAN, *arguments, **options)._asdict()}


def in_python(what: str, work: Callable[[], Any]) -> dict[str, Any]:
    start = time.perf_counter()
    work()
    return {"what": f"{what}, in Python", "seconds": time.perf_counter() - start}


def fit_table(folder: Path, rows: int, outputs: int = 16) -> tuple[Path, dict[str, Any]]:
    run, path = folder / f"{rows}x{outputs}", folder / f"{rows}x{outputs}.csv"
    table = make_table(rows, outputs).round(6)
    write_table(iter([table]), path)
    table[LABELS][:1000].to_csv(folder / "conditions.csv", index=False)
    data = "--data", "Table", "--data.path", path, "--data.labels", LABELS
    return run, command(f"fit {rows:,} rows, {outputs} outputs", "fit", *data, "--run_dir", run)


def start_up(folder: Path) -> Rows:
    path, table = folder / "small.safetensors", make_table(200)
    vegan.fit(table, LABELS, trainer=QUIET | {"max_steps": 1}).save(path)
    labels = [f"--label={name}={table[name][0]}" for name in LABELS]
    lines = {
        "import torch": (sys.executable, "-c", "import torch"),
        "--help": (*VEGAN, "--help"),
        "sample 100 draws": (*VEGAN, "sample", path, *labels, "--n=100", "--out", folder / "d.csv"),
    }
    rounds = [[cost_of(*line).seconds for line in lines.values()] for _ in range(7)]
    medians = [statistics.median(each) for each in zip(*rounds, strict=True)]
    for what, seconds in zip(lines, medians, strict=True):
        yield {"what": what, "seconds": seconds, "ratio": seconds / medians[0]}


def steps(folder: Path) -> Rows:
    """Under the trainer, with its validation, over a bare loop."""
    inputs = {
        "table": (vegan.Table(make_table(4000), LABELS), 1000),
        "image": (vegan.TorchDataset(Blobs()), IMAGE_STEPS),
    }
    for name, (data, count) in inputs.items():
        model, pace = vegan.VECGAN(patience=count if name == "table" else None), Pace()
        vegan.fit(data, model=model, trainer=QUIET | {"max_steps": count, "callbacks": [pace]})
        ratio = pace.seconds / bare_pace(model, count)
        yield {"what": f"a {name} step", "seconds": pace.seconds, "ratio": ratio}


def tables(folder: Path) -> Rows:
    for rows in (10_000, 100_000):
        run, figures = fit_table(folder, rows)
        yield figures
        yield command("test", "test", "--run_dir", run)
        model, data = vegan.VECGAN(), vegan.Table(run.with_suffix(".csv"), LABELS)
        yield in_python("fit", lambda m=model, d=data: vegan.fit(d, model=m, trainer=QUIET))
        judge = Judge(folder / "judged")
        yield in_python("test", lambda m=model, j=judge: j.judge(m.trainer, m.sampler(), m))
    sample = "sample", run, "--conditions", folder / "conditions.csv", "--out", folder / "d.parquet"
    for n in (1000, 10_000):
        yield command(f"sample {1000 * n:,} draws", *sample, "--n", n)
    yield command("export", "export", run, "--out", folder / "table.onnx")
    sampler, conditions = vegan.load(run), make_table(1000)[LABELS]
    yield in_python("sample 1,000,000 draws", lambda: sampler.sample(conditions, 1000))
    yield in_python("export", lambda: sampler.export(folder / "table.onnx"))
    yield fit_table(folder, 10_000, 160)[1]


def questions(folder: Path) -> Rows:
    """Given columns, rules, paths and scores, each for few rows and for many."""
    table, smooth, series = make_mixed_table(20_000), make_table(14_000), make_series(24 * 600)
    fitted = {
        "mixed": vegan.fit(table[10_000:], trainer=QUIET),
        "smooth": vegan.fit(smooth[10_000:], LABELS, trainer=QUIET),
        "series": vegan.fit(series[: 24 * 200], ["time", "temp"], trainer=QUIET),
    }
    regressor = vegan.Regressor().fit(smooth[LABELS][10_000:], smooth.y0[10_000:])
    for name, model in fitted.items():
        model.save(folder / name)

    def both(what: str, model: str, conditions: Any, **options: Any) -> Rows:
        flags = [f"--{k}" if value is True else f"--{k}={value}" for k, value in options.items()]
        if conditions is not None:
            write_table(iter([conditions]), folder / "asked.csv")
            flags.append(f"--conditions={folder}/asked.csv")
        yield command(what, "sample", folder / model, *flags, "--out", folder / "d.parquet")
        yield in_python(what, lambda: fitted[model].sample(conditions, **options))

    for rows in (100, 10_000):
        for name, whole in (("mixed", table), ("smooth", smooth)):
            gaps = whole[:rows].mask(np.random.default_rng(0).random(whole[:rows].shape) < 0.3)
            yield from both(f"fill {rows:,} {name} rows", name, gaps, given="all")
        plan = table[["plan"]][:1]
        yield from both(f"{10 * rows:,} rows of one class", "mixed", plan, n=10 * rows, given="all")
        yield from both(f"{rows:,} rows by a rule", "mixed", None, rows=rows, where="age > 60")
        hours = series[["time", "temp"]][24 * 200 :][: max(24, rows // 2)]
        yield from both(f"200 paths of {len(hours):,} hours", "series", hours, n=200, paths=True)
        yield in_python(f"score {rows:,} rows", lambda r=rows: fitted["mixed"].score(table[:r]))
        yield in_python(
            f"predict {rows:,} rows", lambda r=rows: regressor.predict(smooth[LABELS][:r])
        )


def million(folder: Path) -> Rows:
    yield fit_table(folder, 1_000_000)[1]


def growth(folder: Path) -> Rows:
    """Pairs of tables without labels, where the second has ten times as much of something."""
    inputs = {
        "100,000 mixed rows": lambda: make_mixed_table(100_000),
        "1,000,000 mixed rows": lambda: make_mixed_table(1_000_000),
        "90 categories": lambda: make_mixed_table(10_000, 90),
        "900 categories": lambda: make_mixed_table(10_000, 900),
        **{f"{n:,} columns": lambda n=n: make_table(500, n - 4).round(4) for n in (40, 400, 4000)},
    }
    for name, make in inputs.items():
        write_table(iter([table := make()]), path := folder / f"{name}.csv")
        run = path.with_suffix("")
        yield command(f"fit {name}", "fit", "--data=Table", "--data.path", path, "--run_dir", run)
        yield command("copy", "sample", run, "--rows", len(table), "--out", folder / "d.parquet")


def images(folder: Path) -> Rows:
    for count in (2000, 20_000):
        run, pictures = folder / f"run{count}", make_folder(folder / f"pictures{count}", count)
        fit = "fit", "--model=GoldACGAN", "--data=ImageFolder", f"--data.path={pictures}"
        length = f"--trainer.max_steps={IMAGE_STEPS}"
        yield command(f"fit {count:,} images, {IMAGE_STEPS} steps", *fit, length, "--run_dir", run)
        yield command("query", "query", run, "--out", folder / f"{count}.csv")
    yield command("test", "test", "--run_dir", run)
    for n in (1000, 10_000):
        yield command(
            f"sample {10 * n:,} images", "sample", run, "--n", n, "--out", folder / "d.npz"
        )
    yield command("export", "export", run, "--out", folder / "images.onnx")
    sampler, pool = vegan.load(run), Blobs(10_000).tensors[0]
    yield in_python("sample 10,000 images", lambda: sampler.sample(n=1000))
    yield in_python("query", lambda: choose_queries(sampler.rejector.critic, pool, 20, "gold"))


def beyond_memory(folder: Path) -> Rows:
    """3 GB of pixels, with the process's own memory capped at 2 GB."""
    files = sorted(make_folder(folder / "large", 100, side=128).glob("*/*.png"))
    lines = (f"{files[row % len(files)]},{row % 7}" for row in range(61_000))
    (folder / "large.csv").write_text("\n".join(["file,label", *lines]))
    yield command(
        "fit 3 GB of images in 2 GB",
        *("fit", "--data=ImageFolder", f"--data.path={folder}/large.csv", "--data.size=128"),
        *("--trainer.max_steps=5", "--data.batch_size=16", f"--run_dir={folder}/large_run"),
        # Arrow's own allocator reserves a gigabyte that it never touches, which the cap counts.
        env=os.environ | {"ARROW_DEFAULT_MEMORY_POOL": "system"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9, 2 * 10**9)),
    )


def main() -> None:
    parts = {
        each.__name__: each
        for each in (start_up, steps, tables, questions, million, growth, images, beyond_memory)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    names = parser.parse_args().parts
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            show(list(parts[name](Path(folder))), threads=torch.get_num_threads())


if __name__ == "__main__":
    main()
