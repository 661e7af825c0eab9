"""Check the judge as a classifier: its verdicts on sound and spoilt samplers, over seeds."""

import argparse
import logging
from collections import Counter

from benchmarks import spoilt_images, spoilt_tables
from benchmarks.common import show
from vegan.judging.verdict import VERDICTS, overall


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(100, 120))
    parser.add_argument("--rows", type=int, default=2500, help="of a table, a fifth held out")
    parser.add_argument("--images", action="store_true", help="judge images in place of tables")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    suite, rows = spoilt_images if options.images else spoilt_tables, []
    sound = {name: (sampler, None) for name, sampler in suite.SOUND.items()}
    for name, (sampler, words) in (sound | suite.SPOILT).items():
        counts = Counter(dict.fromkeys([*VERDICTS.values(), "named"], 0))
        for seed in options.seeds:
            if options.images:
                findings = spoilt_images.judged(sampler, seed)[0].findings
            else:
                findings = spoilt_tables.judged(sampler, seed, options.rows)
            counts[VERDICTS[overall(findings).grade]] += 1
            counts["named"] += any(
                words and words in f.text and f.grade != "good" for f in findings
            )
        rows.append({"sampler": name, **counts})
    show(rows, seeds=len(options.seeds))


if __name__ == "__main__":
    main()
