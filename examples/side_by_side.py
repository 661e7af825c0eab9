"""Copy a table, and plot real rows beside drawn ones: side_by_side.py TABLE OUT X Y [X Y ...]"""

import sys
from itertools import batched

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import vegan

table, out, *names = sys.argv[1:]
real = pd.read_csv(table).sample(frac=1, random_state=0)
held_out, pairs = real[:3000], list(batched(names, 2))
drawn = vegan.fit(real[3000:]).sample(rows=len(held_out))

figure = Figure((3.2 * len(pairs), 5), layout="constrained")
grid = figure.subplots(2, len(pairs), sharex="col", sharey="col", squeeze=False)
rng = np.random.default_rng(0)
for axes, rows, title, colour in zip(
    grid, (held_out, drawn), ("real, held out", "drawn"), ("0.2", "C0"), strict=True
):
    for axis, (x, y) in zip(axes, pairs, strict=True):
        jitter = rng.uniform(-0.3, 0.3, (2, len(rows)))
        axis.scatter(rows[x] + jitter[0], rows[y] + jitter[1], s=3, lw=0, alpha=0.5, color=colour)
        axis.set(title=title, xlabel=x, ylabel=y)
figure.savefig(out, dpi=100, metadata={"Software": None})
