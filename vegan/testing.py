"""The contract that every built-in model meets, for you to hold your own to."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, Trainer

from vegan.data import TorchDataset
from vegan.maths.seeds import seeded, stream
from vegan.models import ConditionalGAN
from vegan.sampling.sampler import Sampler
from vegan.training.trainer import make_trainer, quiet

STEPS, SAVED_AT = 6, 3


def check_model(make: Callable[[], ConditionalGAN], images: bool = False) -> None:
    """Fit new models from `make`, such as your class, on a tiny table or on tiny `images`.

    Raises:
        AssertionError: Training does not move the weights, or the seed does not fix them; a
            resumed run differs from an unbroken one; the draws ignore the noise or the label; or
            a saved model draws differently.
    """
    # So few steps would be called a collapse.
    with tempfile.TemporaryDirectory() as name, quiet("vegan.callbacks.collapse"):
        checkpoint, file = Path(name, "halfway.ckpt"), Path(name, "model.safetensors")
        recorder = _Recorder(checkpoint)
        model = _fit(make, images, [recorder])
        for role, _ in model.named_children():
            trained = [(k, v) for k, v in model.named_parameters() if v.requires_grad]
            pairs = [(recorder.start[k], v) for k, v in trained if k.startswith(f"{role}.")]
            moved = not pairs or any(not before.equal(after) for before, after in pairs)
            _require(moved, f"training does not change the {role}; does its loss use `fake`?")
        _require(
            _same(model, _fit(make, images)),
            "two runs with one seed differ; take all randomness from torch, inside the step",
        )
        _require(
            _same(model, _fit(make, images, checkpoint=checkpoint)),
            "a resumed run differs from an unbroken one; keep what changes in a buffer",
        )
        sampler, labels = model.sampler(), model.data.source.rows.labels[:2]
        noise = torch.randn(2, sampler.generator.latent, generator=stream("contract"))
        rows = [0, 1, 0] * sampler.generator.members, [0, 0, 1] * sampler.generator.members
        usual, other_noise, other_label = sampler.generator(noise[rows[0]], labels[rows[1]])[:3]
        _require(not usual.allclose(other_noise), "the draws ignore the noise")
        _require(not usual.allclose(other_label), "the draws ignore the label")
        sampler.save(file)
        opened = Sampler.load(file, type(model.generator), type(model.critic))
        same = sampler.draw(labels, 3).equal(opened.draw(labels, 3))
        _require(same, "a saved model draws differently; keep its state in parameters or buffers")


def tiny_data(model: ConditionalGAN, images: bool, **options: Any) -> TorchDataset:
    """Ninety rows in three classes, with a number as a second label if the model takes one."""
    noise = torch.rand(90, *((1, 32, 32) if images else (3,)), generator=stream("rows"))
    labels = [row % 3 if model.class_labels else (row % 3, row / 90) for row in range(90)]
    items: Any = [((noise[row] + row % 3) / 3, label) for row, label in enumerate(labels)]
    return TorchDataset(items, batch_size=16, **options)


class _Recorder(Callback):
    def __init__(self, checkpoint: Path) -> None:
        self.checkpoint = checkpoint

    def on_train_start(self, trainer: Trainer, pl_module: ConditionalGAN) -> None:
        self.start = {name: each.detach().clone() for name, each in pl_module.named_parameters()}

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        if trainer.global_step == SAVED_AT and not self.checkpoint.exists():
            trainer.save_checkpoint(self.checkpoint, weights_only=False)


def _fit(
    make: Callable[[], ConditionalGAN],
    images: bool,
    callbacks: list[Callback] | None = None,
    checkpoint: Path | None = None,
) -> ConditionalGAN:
    with seeded("contract"):
        model = make()
    data = tiny_data(model, images)
    model.prepare(data, seed=0)
    options = {"max_steps": STEPS, "accelerator": "cpu", "enable_progress_bar": False}
    trainer = make_trainer(model, None, callbacks=callbacks, **options)
    trainer.fit(model, datamodule=data, ckpt_path=checkpoint, weights_only=True)
    return model


def _same(a: ConditionalGAN, b: ConditionalGAN) -> bool:
    return all(x.equal(y) for x, y in zip(a.parameters(), b.parameters(), strict=True))


def _require(held: bool, otherwise: str) -> None:
    if not held:
        raise AssertionError(otherwise)
