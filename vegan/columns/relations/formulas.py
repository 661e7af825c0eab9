"""Finding sums and products: a regression proposes them, and every row must then agree."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np
import torch

from vegan.columns.dates import Date
from vegan.columns.relations.found import STRETCH, Found
from vegan.columns.relations.kinds import Product, Sum

LEAST_ROWS = 20
# Shares of a column's standard deviation: what a proposal may leave, and what is mere rounding.
CLOSE, EXACT = 0.05, 1e-6
STANDARD_ERRORS, MAX_DIGITS, MAX_FACTORS = 6, 15, 4


def find_formulas(found: Found, names: list[str], kind: type[Sum], labelled: bool = False) -> None:
    """Products are sums of logarithms. `labelled` asks only for formulas that hold a label."""
    for stretch in found.stretches(names, min(STRETCH, max(4, found.rows // 3))):
        values = torch.stack([found.sample[name] for name in stretch], 1)
        table = (values.abs().log() if kind is Product else values).numpy()
        for columns in _complete_parts(np.isfinite(table)):
            rows = table[np.isfinite(table[:, columns]).all(1)][:, columns]
            for weights in _null_vectors(rows):
                named = {stretch[columns[place]]: weight for place, weight in weights.items()}
                if not labelled or named.keys() & found.labels:
                    _try_targets(found, kind, named)


def _complete_parts(usable: np.ndarray) -> Iterator[np.ndarray]:
    """The columns without gaps, and then as many more as leave enough complete rows."""
    order = np.argsort(-usable.sum(0), kind="stable")
    complete = np.logical_and.accumulate(usable[:, order], 1).sum(0)
    enough = complete >= LEAST_ROWS + 2 * np.arange(len(order))
    for count in sorted({(complete == len(usable)).sum(), enough.sum()}):
        if count > 1 and complete[count - 1] >= LEAST_ROWS:
            yield np.sort(order[:count])


def _null_vectors(rows: np.ndarray) -> Iterator[dict[int, float]]:
    """Weights of few columns whose sum is all but constant, from each on those before it."""
    scales = rows.std(0)
    varied = (np.ptp(rows, axis=0) > 0).nonzero()[0]
    scaled = (rows - rows.mean(0)) / np.where(scales > 0, scales, 1)
    gram, basis = scaled.T @ scaled / len(rows), varied[:0]

    def regress(column: int, on: np.ndarray) -> tuple[np.ndarray, float]:
        weights = np.linalg.solve(gram[np.ix_(on, on)], gram[on, column])
        return weights, max(1 - weights @ gram[on, column], 0) ** 0.5

    for column in varied:
        weights, left = regress(column, basis)
        if left < CLOSE:
            inflation = np.linalg.inv(gram[np.ix_(basis, basis)]).diagonal()
            errors = max(left, EXACT) * (np.abs(inflation) / len(rows)) ** 0.5
            kept = basis[np.abs(weights) > STANDARD_ERRORS * errors]
            weights, sparse_left = regress(column, kept)
            if sparse_left < CLOSE:
                own = weights * scales[column] / scales[kept]
                yield dict(zip(kept.tolist(), own.tolist(), strict=True)) | {int(column): -1.0}
        if left > EXACT:
            basis = np.append(basis, column)


def _try_targets(found: Found, kind: type[Sum], weights: dict[str, float]) -> None:
    """A total is computed from its parts, unless it has far fewer values, as a budget does."""
    if any(weights.keys() == {each.target, *each.inputs} for each in found.relations):
        return None
    distinct = {name: len(found.sample[name].unique()) for name in weights}

    def preference(name: str) -> tuple[bool, int]:
        total = all(weights[name] * weights[other] < 0 for other in weights if other != name)
        return total and 2 * distinct[name] > max(distinct.values()), distinct[name]

    for target in sorted(weights, key=preference)[::-1][:MAX_FACTORS]:
        terms = {name: -w / weights[target] for name, w in weights.items() if name != target}
        if not found.may_set(target, terms) or any(r.target == target for r in found.relations):
            continue
        for relation in _closest(found, list(_proposals(found, kind, target, terms))):
            if slack := _slack(found, relation):
                blanks = relation.formula(found.values).isnan(), found.values[target].isnan()
                return found.add(replace(relation, slack=slack, replaces=torch.equal(*blanks)))
    return None


def _closest(found: Found, proposals: list[Sum]) -> list[Sum]:
    """The first few that err about as little as any."""
    if not proposals:
        return []
    real = found.sample[str(proposals[0].target)]
    errors = [(each.formula(found.sample) - real).square().nanmean().sqrt() for each in proposals]
    allowed = 1.1 * min(errors) + EXACT**2 * real.abs().nanmean()
    return [each for each, error in zip(proposals, errors, strict=True) if error <= allowed][:4]


def _proposals(
    found: Found, kind: type[Sum], target: str, terms: dict[str, float]
) -> Iterator[Sum]:
    """Ever more digits. Smooth curves nearly obey long sums with odd weights, so those are left."""
    own, sizes = found.sample[target], np.abs(list(terms.values()))
    if kind is Product:
        powers = {name: float(round(power)) for name, power in terms.items() if round(power)}
        if not 2 <= len(powers) <= MAX_FACTORS or isinstance(found.columns[target], Date):
            return
        ratios = own / Product(text="", terms=powers, constant=1).formula(found.sample)
        for digits in range(1, MAX_DIGITS):
            yield _described(Product, target, powers, _short(ratios.nanmedian().item(), digits))
        return
    simple = len(terms) <= 2 or np.ptp(sizes) < CLOSE * sizes.max()
    for digits in range(MAX_DIGITS if simple else 3):
        short = {name: _short(weight, digits) for name, weight in terms.items()}
        rest = (own - Sum(text="", terms=short).formula(found.sample)).nanmean().item()
        for constant in dict.fromkeys([0.0, _short(rest, digits), _short(rest, digits + 4)]):
            yield _described(Sum, target, short, constant)


def _slack(found: Found, relation: Sum) -> float | None:
    """The largest error, if it is the rounding of the target, or of a sum's terms as fine as it."""
    column, real = found.columns[str(relation.target)], found.values[str(relation.target)]
    value = relation.formula(found.values)
    present = ~(value + real).isnan()
    terms = {} if isinstance(relation, Product) else relation.terms
    rounded = [(found.columns[name], abs(weight)) for name, weight in terms.items()]
    slack = [w * c.spacing for c, w in rounded if getattr(c, "decimals", 0)]
    tolerance = (column.spacing + sum(s for s in slack if s <= 1.01 * column.spacing)) / 2
    precision = 1e-6 if "32" in column.dtype else 1e-11
    errors, real = (value - real)[present].abs(), real[present]
    margins = precision * (real.abs() + real.std())
    if not (errors <= tolerance + margins).all():
        return None
    varied = (real != real.median()).sum() >= LEAST_ROWS // 2 + len(relation.terms)
    sure = varied and errors.max() < real.std() / 5
    return _short(float(1.1 * errors.max() + 100 * margins.max()), 2) if sure else None


def _short(number: float, digits: int) -> float:
    """With no digits, the nearest simple fraction, as in a mean."""
    return float(f"{number:.{digits}g}" if digits else Fraction(number).limit_denominator(60))


def _described(kind: type[Sum], target: str, terms: dict[str, float], constant: float) -> Sum:
    if kind is Product:
        words = [
            f"{'×' if power > 0 else '÷'} {name}{'' if abs(power) == 1 else f'^{abs(power):g}'}"
            for name, power in sorted(terms.items(), key=lambda term: term[1] < 0)
        ]
        text = " ".join([f"{constant:g}", *words]).removeprefix("1 × ")
    else:
        words = [
            f"{'+' if weight > 0 else '−'} {abs(weight):g} × {name}".replace(" 1 × ", " ", 1)
            for name, weight in terms.items()
        ]
        text = " ".join([f"{constant:g}", *words]).removeprefix("0 ").removeprefix("+ ")
    return kind(text=f"{target} = {text}", target=target, terms=terms, constant=constant)
