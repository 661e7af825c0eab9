"""What each part of the joint generator contributes: take one away, and compare the errors."""

from functools import partial

import numpy as np

from benchmarks.common import show
from benchmarks.comparison import compare, make_parser, with_vegan
from benchmarks.problems import PROBLEMS
from vegan import VECGAN
from vegan.nets.ensemble import EnsembleGenerator


class ColdStart(EnsembleGenerator):
    def start(self, labels, outputs) -> None:
        """No linear fit, marginal maps, whitening or choice of frequencies."""


JOINT = partial(VECGAN, generator="EnsembleGenerator")
VARIANTS = {
    "default": JOINT,
    "one member": partial(JOINT, generator_args={"members": 1}),
    "no closed-form start": partial(
        VECGAN, generator="benchmarks.ablation.ColdStart", generator_args={"members": 4}
    ),
    "no sines": partial(JOINT, generator_args={"waves": 0}),
    "no pair term": partial(JOINT, critic_args={"pair_weight": 0}),
    "no Muon": partial(JOINT, muon=0),
    "no averaging": partial(JOINT, averaging=0),
    "no held-out rows": partial(JOINT, keep_best=False),
}


def main() -> None:
    options = make_parser(__doc__).parse_args()
    cases = [(name, seed, PROBLEMS[name]) for seed in options.seeds for name in options.problems]
    runs = compare({name: with_vegan(make) for name, make in VARIANTS.items()}, cases)
    errors = runs.pivot_table("error", ["seed", "problem"], "method", sort=False)
    logs = np.log(errors.div(errors.default, axis=0))
    table = np.exp(logs.groupby("problem", sort=False).mean()).T
    by_seed = np.exp(logs.groupby("seed").mean())
    table = table.assign(overall=by_seed.mean(), least=by_seed.min(), most=by_seed.max())
    show(table.reset_index().to_dict("records"), seeds=len(by_seed))


if __name__ == "__main__":
    main()
