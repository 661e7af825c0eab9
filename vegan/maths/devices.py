"""Precision and placement, which the formulas should not have to mention."""

import functools
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor

CPU = torch.device("cpu")


def has_bfloat16(device_type: str) -> bool:
    """Whether the hardware itself computes in it. Emulated, it is slower than float32."""
    if device_type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device_type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def beside(like: Tensor, values: Any) -> Tensor:
    """`values` on the device of `like`, without making the host wait for that device."""
    return torch.as_tensor(values).to(like.device, non_blocking=True)


def as_stored(tensor: Tensor) -> Tensor:
    """A view that is contiguous for channels-last weights, which spares transposing copies."""
    return tensor.permute(0, 2, 3, 1) if tensor.ndim == 4 else tensor


def without_autocast(device: torch.device) -> AbstractContextManager:
    """For a backward pass or a step. Autocast would lower products that ran in full precision."""
    available = torch.amp.is_autocast_available(device.type)
    return torch.autocast(device.type, enabled=False) if available else nullcontext()


def full_precision[**P](function: Callable[P, Tensor]) -> Callable[P, Tensor]:
    """Under mixed precision, run in float32. A distance is a small difference of large sums."""

    @functools.wraps(function)
    def precise(*args: Any, **kwargs: Any) -> Tensor:
        kind = next(each for each in args if isinstance(each, Tensor)).device.type
        if not (torch.amp.is_autocast_available(kind) and torch.is_autocast_enabled(kind)):
            return function(*args, **kwargs)
        floats: Any = (each.float() if isinstance(each, Tensor) else each for each in args)
        with torch.autocast(kind, enabled=False):
            return function(*floats, **kwargs)

    return precise
