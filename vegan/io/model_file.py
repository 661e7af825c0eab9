"""`model.safetensors`: named tensors, and one JSON description. Reading it runs no code."""

import json
import math
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from vegan.errors import InputError, blame
from vegan.io.files import replacing
from vegan.io.images import SIDES
from vegan.io.migrations import FORMAT_VERSION, migrate_model
from vegan.nets.catalogue import BUILT_IN, NetworkConfig, find_network
from vegan.nets.layout import Layout

FILE_NAME = "model.safetensors"
# Building a network may allocate this many times what its file holds.
ALLOWANCE, MAX_OPTION = 4, 2**14


def write(path: Path, description: dict[str, Any], networks: dict[str, nn.Module]) -> None:
    tensors = {
        key: tensor.cpu().contiguous()
        for key, tensor in nn.ModuleDict(networks).state_dict().items()
    }
    metadata = {"vegan": json.dumps({"format_version": FORMAT_VERSION} | description)}
    metadata["checksum"] = _checksum(metadata["vegan"], tensors)
    with replacing(path) as scratch:
        scratch.write_bytes(safetensors.torch.save(tensors, metadata))


@contextmanager
def opening(path: Path) -> Iterator[None]:
    """Name the file in any error, and call a description that makes no sense damaged."""
    with blame(path):
        try:
            yield
        except InputError:
            raise
        except (LookupError, TypeError, ValueError, ArithmeticError, RuntimeError) as error:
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
    if "checksum" in metadata and metadata["checksum"] != _checksum(metadata["vegan"], tensors):
        raise InputError("is damaged: its contents do not match its checksum; copy it again")
    return migrate_model(json.loads(metadata["vegan"])), tensors


def build(
    role: str,
    config: NetworkConfig,
    layout: Layout,
    own: type[nn.Module] | str | None,
    tensors: dict[str, Tensor],
) -> Any:
    """A user's class comes from the caller, never from the file."""
    own = find_network(own) if isinstance(own, str) else own
    net = BUILT_IN.get(config.name, own)
    if net is None:
        raise InputError(
            f"its {role} is {config.name!r}, which a model file may not import; if you trust "
            f"that class, name it with --{role} or vegan.load(path, {role}=...)"
        )
    if net is own:
        limit: AbstractContextManager = nullcontext()
    else:
        _check_options(role, config, layout)
        limit = _Allowance(ALLOWANCE * sum(each.numel() for each in tensors.values()) + 2**20)
    with torch.random.fork_rng(devices=[]), limit:
        return config.build(layout, net)


def fill(role: str, network: nn.Module, tensors: dict[str, Tensor]) -> None:
    prefix = f"{role}."
    state = {key.removeprefix(prefix): t for key, t in tensors.items() if key.startswith(prefix)}
    try:
        network.load_state_dict(state)
    except RuntimeError:
        raise InputError(f"its weights do not fit the {role}") from None
    network.eval().requires_grad_(False)


def _checksum(description: str, tensors: dict[str, Tensor]) -> str:
    total = zlib.crc32(description.encode())
    for name in sorted(tensors):
        total = zlib.crc32(tensors[name].flatten().view(torch.uint8).numpy().data, total)
    return f"{total:08x}"


def _check_options(role: str, config: NetworkConfig, layout: Layout) -> None:
    """Sizes that no stored tensor need reflect."""
    numbers = [each for each in config.args.values() if isinstance(each, int | float)]
    sides = layout.shape[1:]
    if not all(0 <= each <= MAX_OPTION for each in numbers) or any(n not in SIDES for n in sides):
        raise InputError(f"its {role} is larger than any that vegan makes")


class _Allowance(TorchFunctionMode):
    """Refuses new tensors once they hold so many numbers. Building on `meta` would take seconds."""

    def __init__(self, numbers: int) -> None:
        super().__init__()
        self.left = numbers

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function in (torch.empty, torch.zeros, torch.ones, torch.randn):
            self.left -= torch.empty(*args, device="meta").numel()
        elif function is torch.eye:
            self.left -= args[0] ** 2
        elif function is Tensor.repeat:
            self.left -= args[0].numel() * math.prod(args[1:])
        if self.left < 0:
            raise InputError("describes a network larger than the weights that it holds")
        return function(*args, **(kwargs or {}))
