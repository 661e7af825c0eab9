"""The `vegan` command. Each subcommand imports only what it needs."""

import argparse
import gc
import logging
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from vegan.errors import InputError

COMMANDS = {
    "fit": ("trainer", "train a model"),
    "test": ("trainer", "judge a run: write metrics.json and report.html"),
    "sample": ("sample", "draw from a trained model"),
    "query": ("query", "list the unlabelled images most worth labelling"),
    "study": ("study", "fit and test a grid of configs and seeds"),
    "export": ("export", "write a model as ONNX"),
    "dashboard": ("dashboard", "build a wandb dashboard for a sweep"),
}


def main(argv: list[str] | None = None) -> None:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="vegan",
        description="Train conditional GANs, judge them, and draw from them.",
        epilog="`vegan COMMAND --help` lists a command's options.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (_, summary) in COMMANDS.items():
        commands.add_parser(name, help=summary)
    command = parser.parse_args(argv[:1] or ["--help"]).command

    log, handler = logging.getLogger("vegan"), logging.StreamHandler()
    log.addHandler(handler)
    try:
        module = _import_quickly(f"vegan.cli.{COMMANDS[command][0]}")
        # So that `--model my_module.MyGAN` finds a file in this folder.
        sys.path.append(str(Path.cwd()))
        module.main(argv)
    except (InputError, OSError) as error:
        raise SystemExit(f"vegan {command}: {' '.join(str(error).splitlines())}") from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    finally:
        log.removeHandler(handler)


def add_network_options(parser: argparse.ArgumentParser) -> None:
    for role in ("generator", "critic"):
        text = f"your own {role}, if the model uses one"
        parser.add_argument(f"--{role}", metavar="MODULE.CLASS", help=text)


def _import_quickly(name: str) -> ModuleType:
    """Importing torch makes a million lasting objects, and collecting among them wastes a second.

    Only torch's are frozen. Lightning imports triton, which would report its own as leaks.
    """
    gc.disable()
    try:
        if "torch" not in sys.modules:
            import_module("torch")
            gc.freeze()
        return import_module(name)
    finally:
        gc.enable()
