"""Images a second in the default image model's training, on one and two ranks of one thread."""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

from benchmarks.common import VEGAN, cost_of, show

BATCH = 48


def images_a_second(ranks: int, steps: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, "pace")
        cost_of(
            *(*VEGAN, "fit", "--run_dir", Path(folder, "run"), "--trainer.max_steps", steps),
            *("--data", "TorchDataset", "--data.dataset", "benchmarks.inputs.Blobs"),
            *(
                "--data.batch_size",
                BATCH,
                "--trainer.accelerator",
                "cpu",
                "--trainer.devices",
                ranks,
            ),
            *("--trainer.callbacks", "benchmarks.pace.Pace", "--trainer.callbacks.path", record),
            env=os.environ | {"OMP_NUM_THREADS": "1"},
        )
        return ranks * BATCH / float(record.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    rows = []
    for _ in range(options.repeats):
        one, two = (images_a_second(ranks, options.steps) for ranks in (1, 2))
        rows.append({"one_rank": one, "two_ranks": two, "ratio": two / one})
    show(rows, ratio=statistics.median(row["ratio"] for row in rows))


if __name__ == "__main__":
    main()
