"""Devices and precisions. Tensors on `meta` hold no values, so reading one back is an error."""

import copy
from functools import partial

import pytest
import torch
from lightning.pytorch.plugins import MixedPrecision
from torch.utils._python_dispatch import TorchDispatchMode

import vegan
from tests.helpers import fit_table, same_weights
from tests.models.test_contract import MODELS
from vegan import VECGAN
from vegan.maths.exact import own_row_term, pair_term
from vegan.testing import tiny_data

MODELS = MODELS | {"chain": partial(VECGAN, generator="ChainGenerator")}
MODELS |= {"barron": partial(VECGAN, critic="BarronCritic", critic_args={"features": 16})}
CASES = [(name, images) for name in MODELS for images in (False, True)]
CASES = [case for case in CASES if case not in (("chain", True), ("barron", True))]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


class NoBlockingCopies(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        if function is torch.ops.aten._to_copy.default and result.device != args[0].device:
            assert kwargs.get("non_blocking"), "the host would wait for this copy"
        if function is torch.ops.aten.index.Tensor:
            assert all(each is None or each.device == args[0].device for each in args[1])
        return result


@pytest.mark.parametrize(("name", "images"), CASES)
def test_a_step_never_waits_for_the_device(name, images):
    model = MODELS[name]()
    data = tiny_data(model, images, labelled=30)
    fit_table(data, steps=1, model=model, trainer={"accelerator": "cpu"})
    batch = next(iter(data.train_dataloader())).to("meta")
    model.to("meta").logs_now = lambda batch: False
    with NoBlockingCopies():
        fake = model.draw(batch)
        if list(model.critic.parameters()):
            model.critic_loss(batch, fake.detach()).backward()
        model.generator_loss(batch, fake).backward()
    assert all(each.grad is not None for each in model.generator.parameters())


def half_precision():
    return [MixedPrecision("16-mixed", "cpu", torch.amp.GradScaler("cpu", init_scale=64))]


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_mixed_precision_follows_full_precision(name, precision):
    mixed = {"precision": "bf16-mixed"} if precision == "bf16" else {"plugins": half_precision()}
    moves = []
    for trainer in ({}, mixed):
        model = MODELS[name](averaging=0.0)
        model.prepare(data := tiny_data(model, False), seed=0)
        start = torch.nn.utils.parameters_to_vector(model.generator.parameters())
        fit_table(data, steps=3, model=model, trainer={"accelerator": "cpu"} | trainer)
        moves.append(torch.nn.utils.parameters_to_vector(model.generator.parameters()) - start)
    assert 0.5 < torch.cosine_similarity(*moves, dim=0) < 1 - 1e-6


def test_distances_keep_full_precision_under_autocast():
    drawn, real, weights = 50 + torch.randn(8, 9), 50 + torch.randn(8, 9), 1 - torch.eye(8)

    def terms():
        norm = lambda d: (d @ torch.eye(9)).norm(dim=-1)  # noqa: E731
        return pair_term(drawn, real, weights), own_row_term(drawn, real[0], norm)

    with torch.autocast("cpu", torch.bfloat16):
        mixed = terms()
    assert mixed == terms()


def test_the_backward_pass_keeps_full_precision_too():
    """Dark images lie near one another and far from 0, so their distances are hard to round."""
    drawn, real = (-0.95 + 0.02 * torch.randn(16, 1024) for _ in range(2))
    weights, seen = 1 - torch.eye(16), []

    class Dark(VECGAN):
        def generator_loss(self, batch, fake):
            seen.append(drawn.clone().requires_grad_())
            return super().generator_loss(batch, fake) + pair_term(seen[0], real, weights)

    fit_table(tiny_data(Dark, False), steps=1, model=Dark(), trainer={"precision": "bf16-mixed"})
    (expected,) = torch.autograd.grad(pair_term(drawn.requires_grad_(), real, weights), drawn)
    torch.testing.assert_close(seen[0].grad.cpu(), expected, rtol=1e-4, atol=1e-6)


def test_compiling_changes_neither_the_weights_nor_their_names(monkeypatch):
    graphs = []
    backend = lambda graph, inputs: graphs.append(graph) or graph.forward  # noqa: E731
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=backend))
    plain, compiled = (
        fit_table(tiny_data(model, False), steps=2, model=model, trainer={"accelerator": "cpu"})
        for model in (MODELS["wasserstein"](compile=compile) for compile in (False, True))
    )
    assert graphs
    assert same_weights(plain.generator, copy.deepcopy(compiled.generator))


@needs_gpu
@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed", "16-mixed"])
@pytest.mark.parametrize(("name", "images"), CASES)
def test_a_model_from_a_gpu_opens_on_a_cpu(name, images, precision, tmp_path):
    model = MODELS[name]()
    data = tiny_data(model, images)
    trainer = {"accelerator": "cuda", "precision": precision}
    fit_table(data, steps=5, model=model, trainer=trainer).save(tmp_path)
    assert next(iter(data.train_dataloader())).outputs.is_cuda
    assert vegan.load(tmp_path).draw(data.source.rows.labels[:2], 2).is_cpu
