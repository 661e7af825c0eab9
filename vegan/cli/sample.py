"""`vegan sample`."""

import argparse
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from tqdm import tqdm

from vegan.cli import add_network_options
from vegan.columns.cells import type_cells
from vegan.columns.codecs import Images
from vegan.columns.kinds import find_column
from vegan.columns.schema import Schema
from vegan.errors import InputError, blame
from vegan.io.tables import Form, check_table_path, read_table, write_table
from vegan.sampling.conditions import as_frame
from vegan.sampling.images import check_image_path, write_images
from vegan.sampling.sampler import Sampler
from vegan.training.process import reuse_freed_memory


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("vegan sample", description="Draw from a trained model.")
    add = parser.add_argument
    add("model", type=Path, help="a run's folder, or a model file")
    given = parser.add_mutually_exclusive_group().add_argument
    given(
        "--conditions",
        type=Path,
        help="a table with a row for each condition; a label that is absent or blank is drawn",
    )
    given(
        "--label",
        action="append",
        metavar="NAME=VALUE",
        help="one condition; repeat for each label or output to hold fixed",
    )
    given("--rows", type=int, help="draw this many whole rows, with their labels in the real mix")
    add(
        "--given",
        nargs="+",
        metavar="NAME",
        help="outputs in the conditions to hold fixed, or all; their blank cells are filled",
    )
    add("--where", metavar="EXPRESSION", help="draw a row again until it meets a pandas expression")
    add("--paths", action="store_true", help="make the n draws n scenarios through time")
    add(
        "--blanks",
        action=argparse.BooleanOptionalAction,
        help="leave cells blank as often as the table does (default: only with --rows)",
    )
    add("--n", type=int, help="draws for each condition (default: 1, or 1000 behind quantiles)")
    add("--quantiles", type=float, nargs="+", metavar="LEVEL", help="write these in place of draws")
    add("--seed", type=int, default=0, help="one seed gives the same draws (default: 0)")
    add("--encoding", help="the conditions' code page, such as cp1251")
    add("--decimal", choices=["point", "comma"], help="their decimal mark, if no cell settles it")
    add("--sheet", help="their sheet, if several may hold them")
    add_network_options(parser)
    add("--rejection", type=float, metavar="P", help="reject draws by GOLD, shifted to quantile P")
    add(
        "--out",
        type=Path,
        required=True,
        help=".csv or .parquet; for images a folder, .png or .npz",
    )
    return parser


def main(argv: list[str]) -> None:
    options = make_parser().parse_args(argv[1:])
    if options.n is not None and options.n < 1:
        raise InputError(f"--n must be at least 1, not {options.n}")
    _protect_inputs(options)
    reuse_freed_memory()
    model, n = Sampler.load(options.model, options.generator, options.critic), options.n or 1
    schema = model.schema
    if options.rows is not None and options.quantiles:
        raise InputError("--quantiles are taken at conditions, so they cannot go with --rows")
    if options.paths and options.quantiles:
        raise InputError("--paths leaves each row's quantiles as they are; give one of the two")
    asking: dict[str, Any] = {
        "given": "all" if options.label else options.given,
        "where": options.where,
    }
    asking |= {"seed": options.seed, "rejection": options.rejection}
    frame = None if options.rows is not None else _conditions(options, schema)
    each = len(options.quantiles) if options.quantiles else n
    count = options.rows if frame is None else len(frame) * each
    kinds = {"rows": options.rows, "paths": options.paths, "blanks": options.blanks}
    parts = model.sample_parts(frame, n, **asking, **kinds)
    check_image_path(options.out, count) if schema.image else check_table_path(options.out)
    with blame(options.conditions) if options.conditions else nullcontext():
        if options.quantiles:
            bands = model.quantiles(frame, options.quantiles, options.n or 1000, **asking)
            write_table(iter([bands]), options.out)
        elif schema.image:
            names = schema.label_names if frame is None else frame
            by_class = find_column(schema.label_names[0], names) if schema.has_class_label else None
            write_images(_with_progress(parts, count), options.out, n, count, by_class)
        else:
            write_table(_with_progress(parts, count), options.out)
    if model.acceptance is not None:
        filters = ["Rejection"] * (options.rejection is not None) + ["--where"] * bool(
            options.where
        )
        print(f"{' and '.join(filters)} accepted {model.acceptance:.1%} of the draws.")
    print(f"Wrote {count:,} {schema.codec.noun} to {options.out}.")


def _protect_inputs(options: argparse.Namespace) -> None:
    """Earlier draws may be replaced, but not the conditions, nor anything the run was fitted on."""
    inputs = [options.conditions]
    config = (options.model if options.model.is_dir() else options.model.parent) / "config.yaml"
    if config.is_file():
        with suppress(yaml.YAMLError, LookupError, TypeError):  # it may not be a run's config
            data = yaml.safe_load(config.read_bytes())["data"]["init_args"]
            inputs += [data["path"], data["test_path"], *(data.get("more_labels") or ())]
    for path in filter(None, inputs):
        if options.out.resolve().is_relative_to(Path(path).resolve()):
            raise InputError(
                f"{path}: holds the conditions or the run's data; choose another --out"
            )


def _conditions(options: argparse.Namespace, schema: Schema) -> pd.DataFrame:
    if options.conditions:
        form = Form(options.encoding, options.decimal, options.sheet, "--")
        return read_table(options.conditions, schema.columns, schema.text_names, form=form)
    if not options.label:
        return as_frame(None, schema)
    cells = {}
    for pair in options.label:
        name, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--label takes NAME=VALUE, not {pair!r}")
        name = find_column(name.strip(), [*schema.label_names, *(c.name for c in schema.outputs)])
        if name in cells:
            raise InputError(
                f"--label gives {name!r} twice; for several conditions use --conditions"
            )
        cells[name] = pd.Series([value.strip()])
    return type_cells(cells, schema.text_names)


def _with_progress(parts: Iterator[Any], count: int) -> Iterator[Any]:
    with tqdm(desc="Drawing", total=count, unit=" draws", unit_scale=True, delay=2) as bar:
        for part in parts:
            yield part
            bar.update(len(part.images if isinstance(part, Images) else part))
