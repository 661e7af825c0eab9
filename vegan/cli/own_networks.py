"""Opening a model whose networks are the user's own."""

import argparse
from pathlib import Path

from vegan.nets.catalogue import find_network
from vegan.sampling.sampler import Sampler


def add_network_options(parser: argparse.ArgumentParser) -> None:
    for role in ("generator", "critic"):
        text = f"your own {role}, if the model uses one"
        parser.add_argument(f"--{role}", metavar="MODULE.CLASS", help=text)


def load_model(path: Path, generator: str | None, critic: str | None) -> Sampler:
    """Imports the classes that the user named, never those that the file names."""
    own = (find_network(name) if name else None for name in (generator, critic))
    return Sampler.load(path, *own)
