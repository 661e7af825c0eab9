"""`model.safetensors`: named tensors, and one JSON description. Reading it runs no code."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from vegan.errors import InputError, blame
from vegan.files import replacing
from vegan.nets.catalogue import BUILT_IN, Blueprint
from vegan.nets.layout import Layout

FORMAT_VERSION = 1
FILE_NAME = "model.safetensors"


def write(path: Path, description: dict[str, Any], networks: dict[str, nn.Module]) -> None:
    tensors = {
        key: tensor.cpu().contiguous()
        for key, tensor in nn.ModuleDict(networks).state_dict().items()
    }
    metadata = {"vegan": json.dumps({"format_version": FORMAT_VERSION} | description)}
    with replacing(path) as scratch:
        scratch.write_bytes(safetensors.torch.save(tensors, metadata))


@contextmanager
def opening(path: Path) -> Iterator[None]:
    """Name the file in any error, and call a description that makes no sense damaged."""
    with blame(path):
        try:
            yield
        except (KeyError, TypeError, json.JSONDecodeError) as error:
            raise InputError(f"its description is damaged ({error!r})") from None


def read(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    if not path.is_file():
        raise InputError("no such file; `vegan fit` writes it when a run ends")
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    except safetensors.SafetensorError as error:
        raise InputError(f"is cut short, or is not a model file ({error})") from None
    if "vegan" not in metadata:
        raise InputError("was not written by vegan")
    description = json.loads(metadata["vegan"])
    check_version(description["format_version"])
    return description, tensors


def check_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"has format {version}, but this vegan reads up to {FORMAT_VERSION}; upgrade vegan"
        )


def build(role: str, blueprint: Blueprint, layout: Layout, own: type[nn.Module] | None) -> Any:
    """A user's class comes from the caller, never from the file."""
    net = BUILT_IN.get(blueprint.name, own)
    if net is None:
        raise InputError(
            f"its {role} is {blueprint.name!r}, which a model file may not import; if you trust "
            f"that class, name it with --{role} or vegan.load(path, {role}=...)"
        )
    with torch.random.fork_rng(devices=[]):
        return blueprint.build(layout, net)


def fill(role: str, network: nn.Module, tensors: dict[str, Tensor]) -> None:
    prefix = f"{role}."
    state = {key.removeprefix(prefix): t for key, t in tensors.items() if key.startswith(prefix)}
    try:
        network.load_state_dict(state)
    except RuntimeError:
        raise InputError(f"its weights do not fit the {role}") from None
    network.eval().requires_grad_(False)
