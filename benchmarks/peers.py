"""Compare vegan's default with other samplers. Needs the `peers` extra."""

import math
from pathlib import Path

import numpy as np
import torch

from benchmarks import peer_models
from benchmarks.common import show
from benchmarks.comparison import compare, make_parser, summarise, with_vegan
from benchmarks.mixed import compare_copies
from benchmarks.problems import PROBLEMS, random_problem

NEURAL = ["engression", "flow", "flow_matching"]
# The defaults were developed on the laws of seeds 100 to 105.
LAWS = range(12)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--suite", choices=["problems", "laws", "mixed"], default="problems")
    parser.add_argument("--laws", type=int, nargs="+", default=LAWS, help="the random laws' seeds")
    parser.add_argument("--tables", type=Path, nargs="+", default=[], help="CSV files to copy")
    options = parser.parse_args()
    torch.set_num_threads(1)
    if options.suite == "mixed":
        groups = compare_copies(options.tables, options.seeds).groupby(["problem", "method"])
        means = groups.mean().assign(detect_std=groups.detect.std().fillna(0))
        return show(means.reset_index().to_dict("records"))

    peers = {
        name: peer_models.standardised(getattr(peer_models, name)) for name in [*NEURAL, "forest"]
    }
    if options.suite == "laws":
        cases = [(f"law {seed}", seed, random_problem) for seed in options.laws]
    else:
        cases = [
            (name, seed, PROBLEMS[name]) for seed in options.seeds for name in options.problems
        ]
    runs = compare({"vegan": with_vegan()} | peers, cases)
    errors = runs.pivot_table("error", "problem", "method")
    ratios = errors.vegan / errors[list(peers)].min(axis=1)
    seconds = runs.groupby("method").seconds.sum()
    return show(
        summarise(runs),
        error_over_best_peer=math.exp(np.log(ratios).mean()),
        worst=ratios.max(),
        time_over_fastest_neural_peer=seconds.vegan / seconds[NEURAL].min(),
    )


if __name__ == "__main__":
    main()
