"""Image features from a published network. Its weights download when it is first named."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F

from vegan.errors import InputError

Features = Callable[[Tensor], Tensor]  # from (images, channels, side, side) bytes


def pretrained_features(name: str, size: int | None = None) -> Features:
    """`name` is "inception", for the network of published FID, or that of a timm model.

    Args:
        size: The side to which a timm model's images are scaled. By default, its own.
    """
    try:
        network = _inception() if name == "inception" else _timm_model(name, size)
    except ImportError as error:
        raise InputError(f"{error}; install vegan with its `features` extra") from None
    except (RuntimeError, ValueError, OSError) as error:
        raise InputError(f"cannot get the features {name!r}: {error}") from None

    @torch.no_grad()
    def features(images: Tensor) -> Tensor:
        return torch.cat([network(part.expand(-1, 3, -1, -1)) for part in images.split(32)])

    return features


def _inception() -> Features:
    import torch_fidelity  # noqa: F401
    from torchmetrics.image.fid import NoTrainInceptionV3

    return NoTrainInceptionV3("inception-v3-compat", ["2048"])


def _timm_model(name: str, size: int | None) -> Features:
    import timm

    options = {"img_size": size} if size and name.startswith("vit") else {}
    model = timm.create_model(name, pretrained=True, num_classes=0, **options).eval()  # type: ignore[arg-type]
    config = timm.data.resolve_model_data_config(model)
    mean, std = (torch.tensor(config[key]).view(3, 1, 1) for key in ("mean", "std"))
    side = size or config["input_size"][-1]
    return lambda images: model((F.interpolate(images / 255, side, mode="bicubic") - mean) / std)
