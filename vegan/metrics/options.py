"""What `vegan test` measures."""

from dataclasses import dataclass


@dataclass
class JudgeOptions:
    """Options of `vegan test`.

    Args:
        capacity_steps: The steps of the classifier behind fitting capacity. GOLD's authors
            took 3,160. The network that reads images' labels makes half as many.
        rejection: Also measure fitting capacity under rejection, at each of these quantiles.
        features: For distances between images: "inception", or a timm model such as
            vit_small_patch14_dinov2.lvd142m, whose weights are then downloaded. By default, a
            small network trained on your images.
        feature_size: The side to which a timm model's images are scaled. By default, its own.
    """

    capacity_steps: int = 800
    rejection: list[float] | None = None
    features: str | None = None
    feature_size: int | None = None
