"""A family of conditional laws, each made from a seed: curved, branching and skewed."""

import numpy as np

SIZES = 2, 3, 4, 8, 16, 64
HIDDEN = 16


class RandomLaw:
    """A few skewed latent variables and a branch pass through a random smooth map of the labels.

    The number of outputs goes round `SIZES` with the seed. All else is random.
    """

    def __init__(self, seed: int) -> None:
        rng = np.random.default_rng([seed, 1])
        self.outputs, self.labels = SIZES[seed % len(SIZES)], int(rng.integers(1, 4))
        latent, branches = int(rng.integers(1, min(self.outputs, 4) + 1)), int(rng.integers(1, 4))
        self.skews = rng.uniform(0, 0.7, latent)
        self.spreads = rng.normal(0, 0.25, (self.labels, latent))
        self.odds = rng.normal(0, 0.7, (self.labels, branches))
        self.centres = rng.normal(0, rng.uniform(0.3, 1.2), (branches, self.outputs))
        inputs = self.labels + latent
        self.inner = rng.normal(0, rng.uniform(0.7, 1.6) / inputs**0.5, (inputs, HIDDEN))
        self.phases = rng.uniform(0, 2 * np.pi, HIDDEN)
        self.outer = rng.normal(0, (2 / HIDDEN) ** 0.5, (HIDDEN, self.outputs))
        self.linear = rng.normal(0, 0.5 / inputs**0.5, (inputs, self.outputs))
        self.noise = rng.uniform(0.03, 0.25)

    def __call__(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        normal = rng.normal(size=(len(x), len(self.skews)))
        latent = (normal + self.skews * (normal**2 - 1) / 2) * np.exp(x @ self.spreads)
        odds = x @ self.odds
        branch = (odds + rng.gumbel(size=odds.shape)).argmax(1)
        inputs = np.hstack([x, latent])
        smooth = np.sin(inputs @ self.inner + self.phases) @ self.outer + inputs @ self.linear
        return smooth + self.centres[branch] + rng.normal(0, self.noise, smooth.shape)
