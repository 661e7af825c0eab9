"""The generalisation bounds of the VE-cGAN paper, and the stopping time t* that they give.

`peak` is ‖q̃‖∞ (Eq. 11). `distance` is the mean RKHS distance from the truth to the first model.
The bounds hold with probability 1 − `delta`.
"""

import math


def paper_t_star(rows: int, dimensions: int = 1, constant: float = 100) -> int:
    """Eq. 31 at the optimal bandwidth grows as N^(1/(3+d_x)). Section 6 takes 100 times that.

    >>> paper_t_star(64_000)
    1590
    """
    return math.floor(constant * rows ** (1 / (3 + dimensions)) + 1e-9)


def t_star(rows: int, outputs: int, peak: float, distance: float, delta: float = 0.05) -> float:
    """Eq. 31: the time at which the bound of Theorem 4 is least."""
    return (distance / (2 * _complexity(outputs, delta) * peak)) ** (2 / 3) * rows ** (1 / 3)


def bound(
    time: float, rows: int, outputs: int, peak: float, distance: float, delta: float = 0.05
) -> float:
    """Theorem 4 (Eq. 30): W2 between the vicinal estimates of the model and of the truth."""
    drift = peak * _complexity(outputs, delta) * time / math.sqrt(rows)
    return math.sqrt(outputs) * (drift + distance / math.sqrt(time))


def stopped_bound(
    rows: int, outputs: int, peak: float, distance: float, delta: float = 0.05
) -> float:
    """Corollary 1 (Eq. 32). Putting t* into Eq. 30 gives the factor 3·2^(−2/3), not 3/2."""
    product = _complexity(outputs, delta) * distance**2 * peak
    return 3 * 2 ** (-2 / 3) * math.sqrt(outputs) * product ** (1 / 3) * rows ** (-1 / 6)


def unblurred_bound(
    stopped_at_unit_peak: float, blur: float, peak: float, dimensions: int
) -> float:
    """Theorem 5 (Eq. 33), on the law itself. `blur` is (L_r + L_g)·D."""
    return stopped_at_unit_peak * peak ** (1 / 3) + blur * peak ** (-1 / dimensions)


def optimal_peak(stopped_at_unit_peak: float, blur: float, dimensions: int) -> float:
    """The ‖q̃‖∞ at which Eq. 33 is least. The optimal bandwidth goes as its power −1/d_x."""
    return (3 * blur / (dimensions * stopped_at_unit_peak)) ** (3 * dimensions / (3 + dimensions))


def error_exponent(dimensions: int) -> float:
    """Corollary 2 (Eq. 34): at that optimum the bound falls as N to minus this, whatever d_y is."""
    return 1 / (6 + 2 * dimensions)


def _complexity(outputs: int, delta: float) -> float:
    return 4 * math.sqrt(2 * math.log(2 * outputs)) + math.sqrt(2 * math.log(2 / delta))
