"""`vegan query`."""

import argparse
import os
import shlex
from pathlib import Path
from typing import get_args

import pandas as pd
from omegaconf import OmegaConf

from vegan.cli import add_network_options
from vegan.data import ImageFolder
from vegan.errors import InputError
from vegan.io.files import replacing
from vegan.io.tables import write_table
from vegan.judging.report.image_plots import contact_sheet
from vegan.judging.report.page import png, styled
from vegan.maths.seeds import stream
from vegan.sampling.queries import Query, choose_queries
from vegan.sampling.rejection import Rejector
from vegan.sampling.sampler import Sampler
from vegan.training.folder import RunFolder

MAX_SHEET_IMAGES = 200


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "vegan query", description="List the unlabelled images that are most worth labelling."
    )
    add = parser.add_argument
    add("run", type=Path, help="a run of GoldACGAN on an ImageFolder")
    add("--k", type=int, default=20, help="how many (default: 20)")
    add("--by", choices=get_args(Query), default="gold-by-class", help="default: %(default)s")
    add("--out", type=Path, required=True, help="a new .csv file; a contact sheet goes beside it")
    add_network_options(parser)
    options = parser.parse_args(argv[1:])
    out, sheet = options.out, options.out.with_suffix(".png")
    if options.k < 1 or out.suffix.lower() != ".csv":
        raise InputError("--k is at least 1, and --out ends in .csv")
    if taken := [path for path in (out, sheet) if path.exists()]:
        raise InputError(f"{taken[0]}: exists, and may hold your work; choose another --out")

    model = Sampler.load(options.run, options.generator, options.critic)
    if not isinstance(model.rejector, Rejector):
        raise InputError(f"{options.run}: queries need the class critic that only GoldACGAN saves")
    folder = _run_data(options.run, model)
    data = folder.prepared
    if not len(pool := data.unlabelled_rows()):
        raise InputError(f"{folder.path}: every training image has a label already")
    images = data.source.rows.outputs[pool]
    rng = stream(data.seed, "query")
    scores, chosen = choose_queries(model.rejector.critic, images, options.k, options.by, rng)
    files = [folder.files[row] for row in pool[chosen]]
    names = [Path(os.path.relpath(file, out.parent.resolve())).as_posix() for file in files]
    label = model.schema.label_names[0]
    write_table(iter([pd.DataFrame({"file": names, "score": scores.numpy(), label: None})]), out)
    captions = [f"{place}. {file.name}" for place, file in enumerate(files[:MAX_SHEET_IMAGES], 1)]
    with styled(), replacing(sheet) as scratch:
        scratch.write_bytes(png(contact_sheet(images[chosen[:MAX_SHEET_IMAGES]], captions)))
    run, more = shlex.quote(str(options.run)), shlex.quote(str(out))
    print(
        f"Wrote {out} and {sheet}. Fill in {label!r}, then: "
        f"vegan fit --config {run}/config.yaml --data.more_labels {more} --init_from {run}"
    )


def _run_data(run: Path, model: Sampler) -> ImageFolder:
    config = OmegaConf.load(RunFolder(run).saved_config())
    if not config.data.class_path.endswith(".ImageFolder"):
        raise InputError(f"{run}: queries list files, so they need a run on an ImageFolder")
    data = ImageFolder(**config.data.init_args)
    data.read(model.schema, class_labels=True, seed=config.seed_everything)
    return data
