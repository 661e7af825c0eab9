import pytest

import vegan
from tests.helpers import fit_table, vegan_command
from vegan import VECGAN, CcGAN, GoldACGAN, InputError, WassersteinCGAN
from vegan.testing import tiny_data

TABLE, IMAGES = False, True


@pytest.mark.parametrize(
    ("kind", "images", "options"),
    [
        (VECGAN, TABLE, {"exact_weight": 0}),
        (VECGAN, TABLE, {"guidance": 3}),
        (VECGAN, TABLE, {"own_row_weight": 1}),
        (VECGAN, TABLE, {"critic_lr": 0.1}),
        (VECGAN, TABLE, {"critic_steps": 2}),
        (VECGAN, TABLE, {"augment": 0.5}),
        (VECGAN, TABLE, {"patience": 5, "keep_best": False}),
        (VECGAN, TABLE, {"muon": 2, "generator": "PaperGenerator"}),
        (VECGAN, IMAGES, {"guidance": 3}),
        (VECGAN, IMAGES, {"moment_share": 1}),
        (GoldACGAN, TABLE, {"rejection": True}),
        (GoldACGAN, TABLE, {"guidance": 3}),
        (GoldACGAN, TABLE, {"lambda_c": 1}),
        (GoldACGAN, TABLE, {"reweight_from": 0.2}),
        (GoldACGAN, IMAGES, {"consistency": 2}),
        (GoldACGAN, IMAGES, {"guidance": 3, "head": "acgan"}),
        (CcGAN, TABLE, {"gaps": 2, "kappa": 1}),
        (WassersteinCGAN, TABLE, {"gradient_penalty": 1, "critic": "BarronCritic"}),
    ],
)
def test_an_option_with_no_effect_is_refused(kind, images, options):
    with pytest.raises(InputError, match=f"model.{next(iter(options))} has no effect"):
        fit_table(tiny_data(kind, images), steps=1, model=kind(**options))


def test_a_best_state_needs_every_label():
    with pytest.raises(InputError, match="keep_best has no effect"):
        fit_table(tiny_data(VECGAN, IMAGES, labelled=30), steps=1, model=VECGAN(keep_best=True))


def test_an_earlier_config_that_lists_the_defaults_runs(here):
    (here / "config.yaml").write_text(
        "model:\n  class_path: vegan.VECGAN\n  init_args: {exact_weight: 2.0, own_row_weight: 10.0,"
        " guidance: 1.0, moment_share: 0.25, critic_lr: null, rejection: false, compile: false}"
    )
    vegan_command("fit --config config.yaml --data Synthetic --trainer.max_steps 1 --run_dir run")
    assert vegan.load("run").training["model"] == "VECGAN"
