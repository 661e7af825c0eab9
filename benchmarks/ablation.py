"""What each part of the default for tables contributes: take one away, and compare the errors."""

from functools import partial

import numpy as np

from benchmarks.common import show
from benchmarks.comparison import compare, with_vegan
from vegan import VECGAN
from vegan.nets.ensemble import EnsembleGenerator


class ColdStart(EnsembleGenerator):
    def start(self, labels, outputs) -> None:
        """No linear fit, marginal maps, whitening or choice of frequencies."""


VARIANTS = {
    "default": VECGAN,
    "one member": partial(VECGAN, generator_args={"members": 1}),
    "no closed-form start": partial(
        VECGAN, generator="benchmarks.ablation.ColdStart", generator_args={"members": 4}
    ),
    "no sines": partial(VECGAN, generator_args={"waves": 0}),
    "no pair term": partial(VECGAN, critic_args={"pair_weight": 0}),
    "no Muon": partial(VECGAN, muon=0),
    "no averaging": partial(VECGAN, averaging=0),
    "no held-out rows": partial(VECGAN, keep_best=False),
}


def main() -> None:
    runs = compare({name: with_vegan(make) for name, make in VARIANTS.items()}, __doc__)
    errors = runs.pivot_table("error", ["seed", "problem"], "method", sort=False)
    logs = np.log(errors.div(errors.default, axis=0))
    table = np.exp(logs.groupby("problem", sort=False).mean()).T
    by_seed = np.exp(logs.groupby("seed").mean())
    table = table.assign(overall=by_seed.mean(), least=by_seed.min(), most=by_seed.max())
    show(table.reset_index().to_dict("records"), seeds=len(by_seed))


if __name__ == "__main__":
    main()
