"""Fit a law with two branches, and draw the README's picture."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import vegan

rng = np.random.default_rng(0)
x = rng.uniform(0, 3, 3000)
side = np.where(rng.random(3000) < 0.2 + 0.2 * x, 1, -1)
rows = pd.DataFrame({"x": x, "y": np.sin(2 * x) + side * 0.6 * x + rng.normal(0, 0.1, 3000)})

draws = vegan.fit(rows, labels="x").sample({"x": rng.uniform(0.01, 2.99, 3000)})

figure = Figure((8, 2.8), layout="constrained")
axes = figure.subplots(1, 2, sharex=True, sharey=True)
for axis, frame, title in zip(axes, (rows, draws), ("training rows", "draws"), strict=True):
    axis.scatter(frame.x, frame.y, s=3, linewidths=0, color="C0" if frame is draws else "0.2")
    axis.set(title=title, xlabel="label")
axes[0].set(ylabel="output")
figure.savefig("docs/branches.png", dpi=110, metadata={"Software": None})
