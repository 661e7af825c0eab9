"""A table's evidence in plain words. Each caution says what to try next."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from vegan.judging.report.page import Finding
from vegan.judging.tables.evidence import Evidence, evidence_of
from vegan.judging.tables.trial import count
from vegan.judging.verdict import COLLAPSED, FEW_ROWS, graded, record, too_few
from vegan.sampling.sampler import Sampler

# A gain is claimed from this many standard errors. A fault needs more, since many are looked for.
CLEAR, SURE = 2, 3
NAMED = 3
RETRAIN = "Fit again with the default settings and length, or with more rows."


def score_frame(
    sampler: Sampler, frame: pd.DataFrame, train: pd.DataFrame | None
) -> dict[str, Any]:
    evidence = evidence_of(sampler, frame, train)
    scored = f"Scored on {evidence.metrics['rows']:,} of the {len(frame):,} rows given."
    return record(table_findings(evidence), scored, evidence.metrics)


def table_findings(evidence: Evidence) -> list[Finding]:
    """Without labels, both baselines replay training rows, which no model can beat."""
    metrics, labelled = evidence.metrics, bool(evidence.trial.schema.labels)
    if "exact" in metrics:
        fixed = "The labels fix the outputs exactly, and so do the draws."
        return [Finding("good", fixed), *too_few(metrics["rows"])]
    checks: list[Callable[[Evidence], Finding | None]]
    checks = [_against_linear, _against_unconditional] if labelled else []
    checks += [_detection, _unseen, _absent, _spread, _coverage, _totals, _dependence]
    checks += [_use, _copies, _nearer]
    return [*filter(None, (check(evidence) for check in checks)), *too_few(metrics["rows"])]


def _against_linear(evidence: Evidence) -> Finding:
    gain, error = _with_error(evidence, "gain_over_linear")
    baseline = "a linear model with resampled residuals"
    if gain > CLEAR * error and gain > 0.01:
        return Finding("good", f"It beats {baseline}: its error is {_share(gain, error)} lower.")
    if gain < -SURE * error and gain < -0.01:
        text = f"It is worse than {baseline}: its error is {_share(gain, error)} higher."
        return Finding(graded(False, gain > -0.03), text, f"{RETRAIN} Or use the linear model.")
    return Finding("good", f"These rows cannot tell its error from that of {baseline}.")


def _against_unconditional(evidence: Evidence) -> Finding:
    gain, error = _with_error(evidence, "gain_over_unconditional")
    baseline = "training rows picked without regard to the labels"
    advice = "Add labels that bear on the outputs, or fit without labels."
    if gain > CLEAR * error:
        names = [
            name for name, (rise, error) in evidence.importance.items() if rise > CLEAR * error
        ]
        most = (
            f", {_listed(names)} most of all"
            if 0 < len(names[:NAMED]) < len(evidence.importance)
            else ""
        )
        return Finding(
            "good", f"The labels matter{most}: they cut the error by {_share(gain, error)}."
        )
    if gain < -max(SURE * error, 0.03):
        text = f"It is worse than {baseline}: its error is {_share(gain, error)} higher."
        return Finding("poor", text, advice)
    return Finding("fair", f"These rows do not show it to beat {baseline}.", advice)


def _detection(evidence: Evidence) -> Finding | None:
    if not (detection := evidence.detection):
        return None
    auc, error = detection.auc, detection.error
    grade = graded(auc <= max(0.6, 0.5 + SURE * error), auc <= max(0.75, 0.5 + 2 * SURE * error))
    figure = (
        f"boosted trees tell them from real rows with an AUC of {auc:.2f}, where 0.5 is a guess"
    )
    if grade == "good":
        opening = (
            "Draws pass for real" if auc <= 0.6 else "Chance could explain how far draws stand out"
        )
        return Finding(grade, f"{opening}: {figure}.")
    differences, largest = evidence.differences, max(detection.clues.values())
    columns = [name for name, fall in detection.clues.items() if fall > largest / 4]
    pairs = [f"{a} with {b}" for (a, b), (_, sure) in differences.pairs.items() if sure]
    text = (
        f"Draws {'are easily told' if grade == 'poor' else 'can be told'} from real rows: {figure}."
    )
    text += f" What gives them away is {_listed(columns)}" * bool(columns)
    text += (f", and the pairing of {_listed(pairs)}" * bool(pairs) + ".") * bool(columns)
    advice = "Look at those columns in the report. Name any that hold codes in --data.categories."
    return Finding(grade, text, f"{advice} {RETRAIN}")


def _unseen(evidence: Evidence) -> Finding | None:
    (drawn, real, error), strangers = evidence.differences.unseen, evidence.differences.strangers
    if not strangers or drawn - real <= max(0.02, SURE * error):
        return None
    text = (
        f"{drawn:.0%} of the draws have a combination that no training row has, such as "
        f"{strangers[0][0]}, against {real:.0%} of held-out rows."
    )
    advice = f"Rule out what cannot occur with --where. {RETRAIN}"
    return Finding(graded(False, drawn - real < 0.1), text, advice)


def _absent(evidence: Evidence) -> Finding | None:
    if not (absent := evidence.differences.absent):
        return None
    return Finding("poor", f"No draw has {_listed(absent)}, though many real rows do.", RETRAIN)


def _spread(evidence: Evidence) -> Finding:
    spread, error = _with_error(evidence, "spread_skill")
    miss = abs(math.log(max(spread, 1e-9)))
    good, fair = (miss <= max(math.log(ratio), SURE * error) for ratio in (1.25, 1.9))
    grade = graded(good, fair or evidence.metrics["rows"] < FEW_ROWS)
    opening = "Draws vary too much" if spread > 1 else "Draws vary too little"
    if grade == "good":
        opening = (
            "Draws vary as much as they should"
            if miss < 0.3
            else "Chance could explain how much the draws vary"
        )
    elif grade == "poor" and spread < 1:
        opening = COLLAPSED
    return Finding(
        grade, f"{opening}: the spread is {spread:.2f} times the error.", _change(evidence)
    )


def _coverage(evidence: Evidence) -> Finding | None:
    if "coverage90" not in evidence.metrics:
        return None
    held, error = _with_error(evidence, "coverage90")
    miss = abs(held - 0.9)
    grade = graded(miss <= max(0.04, SURE * error), miss <= max(0.2, SURE * error))
    text = f"90% intervals hold {held:.0%} of real values"
    if grade == "good":
        opening = (
            "Intervals are about right"
            if miss <= 0.06
            else "Chance could explain what the intervals miss or hold"
        )
        return Finding(grade, f"{opening}: {text}.")
    inside = {
        name: each["inside"] for name, each in evidence.accuracy.columns.items() if "inside" in each
    }
    worst = (max if held > 0.9 else min)(inside, key=inside.__getitem__)
    text += f", and {inside[worst]:.0%} for {worst}" * (len(inside) > 1)
    return Finding(
        grade, f"Intervals are too {'wide' if held > 0.9 else 'narrow'}: {text}.", _change(evidence)
    )


def _totals(evidence: Evidence) -> Finding | None:
    if not evidence.totals:
        return None
    held, error = _with_error(evidence, "total_coverage90")
    alone = evidence.metrics["independent_total_coverage90"]
    text = (
        f"With --paths, 90% bands hold {held:.0%} of the totals over a {evidence.totals.window}; "
        f"without it, {alone:.0%}."
    )
    return Finding(graded(held >= 0.9 - max(0.1, SURE * error), True), text, _change(evidence))


def _dependence(evidence: Evidence) -> Finding | None:
    if not (correlations := evidence.accuracy.correlations):
        return None
    rows = (len(evidence.accuracy.clusters.unique()) * count(evidence.accuracy.real)) ** 0.5
    gap, chance = evidence.metrics["correlation_gap"], 1.1 / math.sqrt(rows)
    numbers = evidence.trial.plain.table.numbers
    chance *= 1 + 2 * SURE / len(numbers) / 1.5  # a mean over few pairs is noisier
    grade = graded(gap <= 0.05 + chance, gap <= 0.3 + chance)
    text = f"correlations differ by {gap:.2f} on average"
    if grade == "good":
        return Finding(grade, f"Outputs move together as real ones do: {text}.")
    a, b = divmod(int((correlations[0] - correlations[1]).abs().argmax()), len(numbers))
    text += f", and most for {numbers[a].name} with {numbers[b].name}"
    return Finding(grade, f"Outputs move together unlike real ones: {text}.", RETRAIN)


def _use(evidence: Evidence) -> Finding | None:
    if not evidence.utility:
        return None
    ratio, error = _with_error(evidence, "utility")
    good = math.log(ratio) <= max(math.log(1.3), SURE * error)
    text = (
        f"Trees that learn to predict {_listed(list(evidence.utility))} from draws err "
        f"{ratio:.2f} times as much as those that learn from real rows."
    )
    return Finding(graded(good, True), text, "Train other models on real rows where you can.")


def _copies(evidence: Evidence) -> Finding | None:
    if not evidence.privacy:
        return None
    (drawn, error), real = _with_error(evidence, "copies"), evidence.metrics["real_copies"]
    grade = graded(*(drawn - real <= max(most, SURE * error) for most in (0.02, 0.15)))
    if grade == "good" and real > 0.2:
        return Finding(grade, "Real rows often repeat one another's outputs, and draws no more so.")
    opening = "Draws are no copies" if grade == "good" else "Draws copy training rows"
    text = f"{drawn:.1%} repeat a training row's outputs exactly, as {real:.1%} of held-out rows do"
    advice = "Do not share these draws. Fit with --model.keep_best true, or for fewer steps."
    return Finding(grade, f"{opening}: {text}.", advice)


def _nearer(evidence: Evidence) -> Finding | None:
    """A model of a series must know the level at each date that it has seen."""
    if not evidence.privacy or evidence.trial.schema.date:
        return None
    auc, error = _with_error(evidence, "nearer")
    grade = graded(*(auc <= max(most, 0.5 + SURE * error) for most in (0.6, 0.8)))
    how = "no nearer" if grade == "good" else "nearer"
    text = (
        f"Draws lie {how} to rows that trained than to rows that did not: distance tells those "
        f"apart with an AUC of {auc:.2f}. This is no guarantee of privacy."
    )
    return Finding(grade, text, "Do not share these draws. Fit with more rows, or for fewer steps.")


def _change(evidence: Evidence) -> str:
    if evidence.trial.schema.date:
        return "Add labels that explain how the series moves, or more history."
    return RETRAIN


def _with_error(evidence: Evidence, name: str) -> tuple[float, float]:
    return evidence.metrics[name], evidence.metrics[f"{name}_error"]


def _listed(names: list[str]) -> str:
    *others, last = names[:NAMED] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def _share(gain: float, error: float) -> str:
    return f"{100 * abs(gain):.1f}% (±{100 * CLEAR * error:.1f})"
