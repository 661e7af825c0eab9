"""Bringing the files of earlier releases up to today's format, one version at a time."""

import re
from typing import Any

from vegan.errors import InputError

FORMAT_VERSION = 3
WEIGHTS = "exact_weight", "own_row_weight", "guidance", "moment_share", "consistency"
# Options that a network gained within a format, with the values that give its earlier form.
ADDED_OPTIONS: dict[str, dict[str, Any]] = {
    "ClassCritic": {"residual": False},
    "ExactCritic": {"axis_weight": 0.0},
    "ResidualGenerator": {"smooth": False},
}


def migrate_model(description: dict[str, Any]) -> dict[str, Any]:
    """A model file's description."""
    if _version(description) < 3:
        _networks_and_columns_to_3(description, description["schema"])
        description["label_model"] = description["timeline"] = None
    return description | {"format_version": FORMAT_VERSION}


def migrate_checkpoint(checkpoint: dict[str, Any]) -> dict[str, Any]:
    """A Lightning checkpoint, changed in place."""
    if (saved := checkpoint.get("vegan")) is None:
        raise InputError("the checkpoint was not written by vegan")
    if _version(saved) < 3:
        _networks_and_columns_to_3(saved["recipe"], saved["schema"])
        # A loss term that the run had no option for did not exist then, and stays off.
        options = checkpoint.get("hyper_parameters", {})
        saved["recipe"]["weights"] = {name: options.get(name, 0.0) for name in WEIGHTS}
        saved["metadata"] = saved.pop("facts")
        saved["objectives"] = {"Moments": saved.pop("moments", {})}
        checkpoint["state_dict"] = _state_to_3(checkpoint["state_dict"])
        if best := checkpoint.get("callbacks", {}).get("ActiveLearning", {}).get("best"):
            best["state"] = best["state"] and _state_to_3(best["state"])
    saved["format_version"] = FORMAT_VERSION
    return checkpoint


def _version(saved: dict[str, Any]) -> int:
    if (version := saved["format_version"]) > FORMAT_VERSION:
        raise InputError(
            f"has format {version}, but this vegan reads up to {FORMAT_VERSION}; upgrade vegan"
        )
    return version


def _networks_and_columns_to_3(networks: dict[str, Any], schema: dict[str, Any]) -> None:
    for config in filter(None, (networks["generator"], networks["critic"])):
        config["args"] = ADDED_OPTIONS.get(config["name"], {}) | config["args"]
        if config["name"] == "ExactCritic":
            del config["args"]["members"]  # it takes the generator's number
    for column in schema["labels"] + schema["outputs"]:
        fields = column["fields"]
        if column["kind"] == "Number":
            fields["decimals"] = 0 if fields.pop("whole") else None
        elif column["kind"] == "Category":
            fields["dtype"] = "category" if fields.pop("categorical") else None
    schema |= {"relations": [], "missing_codes": [], "plain_split": True}


def _state_to_3(state: dict[str, Any]) -> dict[str, Any]:
    names = {"average": "ema.generator", "best": "best.generator", "best_step": "best.step"}

    def renamed(old: re.Match) -> str:
        return names.get(old[1], f"best.{old[1]}")

    return {re.sub(r"^shadows\.(\w+)", renamed, key): value for key, value in state.items()}
