"""`vegan export`."""

import argparse
from pathlib import Path

from vegan.cli import add_network_options
from vegan.errors import InputError
from vegan.sampling.sampler import Sampler


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "vegan export", description="Write the generator, with its scaling, as ONNX."
    )
    parser.add_argument("model", type=Path, help="a run's folder, or a model file")
    parser.add_argument("--out", type=Path, required=True, help="an .onnx file")
    add_network_options(parser)
    options = parser.parse_args(argv[1:])
    if options.out.suffix.lower() != ".onnx" or options.out.resolve() == options.model.resolve():
        raise InputError(f"{options.out}: --out names an .onnx file, other than the model")
    Sampler.load(options.model, options.generator, options.critic).export(options.out)
    print(f"Wrote {options.out}.")
