"""The figures of `vegan test`, with all that depends on the data alone computed once."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from benchmarks.image_tasks import GAP
from vegan import ImageFolder
from vegan.data import PreparedData
from vegan.io.files import replacing
from vegan.judging.capacity import drawn_capacity, real_capacity
from vegan.judging.features import Probe, fit_probe, pretrained_features
from vegan.judging.realism import compared_rows
from vegan.judging.variety import measure_copying
from vegan.metrics.capacity import STEPS
from vegan.metrics.features import compare_features
from vegan.sampling.sampler import Sampler

FEATURES, SIDE = "vit_small_patch14_dinov2.lvd142m", 112
_network = cache(pretrained_features)


def dino(images: Tensor) -> Tensor:
    """From 32 pixels, at which the poster's networks draw every set."""
    return _network(FEATURES, SIDE)(F.interpolate(images.float(), 32, mode="bilinear"))


def remembered(path: Path, work: Callable[[], Any]) -> Any:
    if not path.exists():
        result = work()
        with replacing(path) as scratch:
            torch.save(result, scratch)
    return torch.load(path)


def scores(name: str, data: PreparedData, model: Sampler | None, work: Path) -> dict:
    """Without a model, those of the real images."""
    test, schema, figures = compared_rows(data)[0], data.source.schema, {}
    if model:
        images = model.draw(test.labels, 1, "realism")[:, 0]
        figures["novelty"] = measure_copying(images, data)[0]
    elif name == "rotated":
        images = ImageFolder(work / "rotated/even.csv").load(schema).rows.outputs
    else:
        images = data.source.rows.outputs[data.split.train[0][: len(test)]]
    if schema.has_class_label:
        every = data.source.test
        figures["capacity"] = drawn_capacity(model, every) if model else real_capacity(data, every)
    else:
        probe = Probe(schema.layout).eval()
        path = work / f"{name}-probe.pt"
        probe.load_state_dict(
            remembered(path, lambda: fit_probe(data, STEPS // 2, torch.zeros(0)).state_dict())
        )
        misses = probe.misses(images if model else test.outputs, test.labels, schema)
        errors = misses.pop("angle")
        figures["angle_error"] = errors.mean().item()
        if name == "rotated":
            in_gap = schema.decode_labels(test.labels).angle.between(*GAP)
            figures["angle_error_in_gap"] = errors[torch.tensor(in_gap.to_numpy())].mean().item()
        figures["wrong_class"] = 100 * misses.popitem()[1].mean().item()
    if name != "mnist":
        real = remembered(
            work / f"{name}-features{test.outputs.shape[-1]}.pt", lambda: dino(test.outputs)
        )
        drawn = dino(images)
        figures |= compare_features(drawn, real)
        if name == "coil" and model:
            figures["miss"] = (drawn - real).norm(dim=1).mean().item()
    return figures
