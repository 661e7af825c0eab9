"""What the command line needs before LightningCLI sees it."""

import argparse
import json
import re
from pathlib import Path

import yaml

from vegan.errors import InputError
from vegan.training.folder import RunFolder

NAME_OPTIONS = (
    "labels",
    "outputs",
    "categories",
    "ignore",
    "periods",
    "missing",
    "not_missing",
    "ids",
)
NAMING = re.compile(rf"--data\.(init_args\.)?({'|'.join(NAME_OPTIONS)})")


def quote_names(arguments: list[str]) -> list[str]:
    """Keep YAML from reading a column named `no` or `1.50` as a truth value or a number.

    >>> quote_names(["--data.labels=[no, 1.50]"])
    ['--data.labels', '["no", "1.50"]']
    """
    quoted: list[str] = []
    for argument in arguments:
        option, equals, value = argument.partition("=")
        if equals and NAMING.fullmatch(option):
            quoted += [option, _quoted(option, value)]
        else:
            quoted.append(
                _quoted(quoted[-1], argument)
                if quoted and NAMING.fullmatch(quoted[-1])
                else argument
            )
    return quoted


def append_more_labels(arguments: list[str]) -> list[str]:
    """A new list adds to those of earlier rounds, which the config holds.

    >>> append_more_labels(["--data.more_labels", "second.csv"])
    ['--data.more_labels+', 'second.csv']
    """
    return [re.sub(r"^(--data\.more_labels)(?==|$)", r"\1+", argument) for argument in arguments]


def run_config(arguments: list[str]) -> Path:
    """The config of the run that `--run_dir` names."""
    parser = argparse.ArgumentParser(prog="vegan test", add_help=False)
    parser.add_argument("--run_dir", type=Path, required=True)
    return RunFolder(parser.parse_known_args(arguments)[0].run_dir).saved_config()


def _quoted(option: str, value: str) -> str:
    if option.endswith("missing") and value[:1] != "[":
        return json.dumps([value])
    if value[:1] + value[-1:] not in ("[]", "{}"):
        return value
    try:
        return json.dumps(yaml.load(value, yaml.BaseLoader), ensure_ascii=False)
    except yaml.YAMLError:
        raise InputError(f"cannot read {value}; put unusual names in double quotes") from None
