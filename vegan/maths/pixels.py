"""Images are stored as bytes, and networks see them in [−1, 1]."""

import torch
from torch import Tensor


def as_floats(outputs: Tensor) -> Tensor:
    """Outputs that are floats already, such as a table's, pass through."""
    return outputs.float().div_(127.5).sub_(1) if outputs.dtype == torch.uint8 else outputs


def as_bytes(images: Tensor) -> Tensor:
    return ((images + 1) * 127.5).round_().clamp_(0, 255).to(torch.uint8)
