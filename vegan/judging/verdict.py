"""Metrics in plain words."""

import math

from vegan.judging.report.page import Finding, Grade

# A difference counts once it passes this many standard errors.
SURE = 2
FEW_ROWS = 30
COLLAPSED = "The model has collapsed"


def table_findings(metrics: dict[str, float], labelled: bool = True) -> list[Finding]:
    """Without labels, both baselines replay training rows, which no model can beat."""
    findings = [_against_linear(metrics), _against_unconditional(metrics)] if labelled else []
    findings.append(_spread(metrics))
    if "coverage90" in metrics:
        findings.append(_coverage(metrics))
    if "correlation_gap" in metrics:
        findings.append(_dependence(metrics))
    findings.append(copying(metrics.get("novelty"), "row"))
    return findings + _too_few(metrics["rows"])


def image_findings(metrics: dict[str, float], rows: int, classes: int) -> list[Finding]:
    findings = []
    if "capacity" in metrics:
        drawn, real = metrics["capacity"], metrics["real_capacity"]
        text = (
            f"A classifier trained on its draws is right on {drawn:.1f}% of real test images; "
            f"trained on real ones, on {real:.1f}%."
        )
        ours, theirs = drawn - 100 / classes, real - 100 / classes  # beyond chance
        findings = [Finding(_graded(ours >= 0.9 * theirs, ours >= 0.6 * theirs), text)]
    if "coverage" in metrics:
        drawn, real = metrics["coverage"], metrics.get("real_coverage", 1.0)
        text = (
            f"Its draws come near {drawn:.0%} of held-out images; training images, near {real:.0%}."
        )
        findings.append(Finding(_graded(drawn >= 0.8 * real, drawn >= 0.3 * real), text))
    findings = findings or [Finding("fair", "No held-out image has a label, so little is scored.")]
    if "spread" in metrics:
        grade = _graded(metrics["spread"] >= 0.75, metrics["spread"] >= 0.4)
        opening = {"good": "Draws are varied", "fair": "Draws vary little", "poor": COLLAPSED}[
            grade
        ]
        text = f"{opening}: at one label their spread is {metrics['spread']:.2f} of their error."
        findings.append(Finding(grade, text))
    return [*findings, copying(metrics.get("novelty"), "image"), *_too_few(rows)]


def overall(findings: list[Finding]) -> Finding:
    """The worst grade decides. The first finding is the comparison with a baseline."""
    if poor := [finding for finding in findings if finding.grade == "poor"]:
        worst = min(poor, key=lambda finding: not finding.text.startswith(COLLAPSED))
        return Finding("poor", f"No. {worst.text}")
    if all(finding.grade == "good" for finding in findings):
        return Finding("good", f"Yes. {findings[0].text}")
    return Finding("fair", f"Usable, with the cautions below. {findings[0].text}")


def copying(novelty: float | None, item: str) -> Finding:
    if novelty is None:
        return Finding(
            "good", "Real rows repeat one another's outputs, so a repeat is no sign of copying."
        )
    grade = _graded(novelty >= 0.8, novelty >= 0.4)
    opening = "Draws are no copies" if grade == "good" else "Draws may be copies, or too narrow"
    ratio = f"{novelty:.2f} times as far from the nearest training {item} as held-out {item}s do"
    return Finding(grade, f"{opening}: they lie {ratio}.")


def _against_linear(metrics: dict[str, float]) -> Finding:
    gain, error = metrics["gain_over_linear"], metrics["gain_over_linear_error"]
    baseline = "a linear model with resampled residuals"
    if gain > SURE * error:
        return Finding("good", f"It beats {baseline}: its error is {_share(gain, error)} lower.")
    if gain < -SURE * error:
        text = f"It is worse than {baseline}: its error is {_share(gain, error)} higher."
        return Finding(_graded(False, gain > -0.05), text)
    return Finding("fair", f"These rows cannot tell it from {baseline}.")


def _against_unconditional(metrics: dict[str, float]) -> Finding:
    gain, error = metrics["gain_over_unconditional"], metrics["gain_over_unconditional_error"]
    if gain > SURE * error:
        return Finding("good", f"The labels matter: they cut the error by {_share(gain, error)}.")
    return Finding(
        "fair", "It does no better than training rows picked without regard to the labels."
    )


def _spread(metrics: dict[str, float]) -> Finding:
    spread = metrics["spread_skill"]
    if not math.isfinite(spread):
        return Finding("good", "The labels fix the outputs exactly, and so do the draws.")
    grade = _graded(0.8 <= spread <= 1.25, 0.5 <= spread <= 2 or metrics["rows"] < FEW_ROWS)
    opening = "Draws vary as much as they should" if grade == "good" else "Draws vary too much"
    if spread < 0.8:
        opening = COLLAPSED if grade == "poor" else "Draws vary too little"
    return Finding(grade, f"{opening}: the spread is {spread:.2f} times the error.")


def _coverage(metrics: dict[str, float]) -> Finding:
    miss, chance = metrics["coverage90"] - 0.9, SURE * math.sqrt(0.9 * 0.1 / metrics["rows"])
    grade = _graded(abs(miss) <= max(0.04, chance), abs(miss) <= max(0.2, 2 * chance))
    width = "about right" if grade == "good" else "too wide" if miss > 0 else "too narrow"
    held = metrics["coverage90"]
    return Finding(grade, f"Intervals are {width}: 90% intervals hold {held:.0%} of real values.")


def _dependence(metrics: dict[str, float]) -> Finding:
    gap, chance = metrics["correlation_gap"], 1 / math.sqrt(metrics["rows"])
    grade = _graded(gap <= 0.05 + chance, gap <= 0.3 + chance)
    how = "as real ones do" if grade == "good" else "unlike real ones"
    return Finding(
        grade, f"Outputs move together {how}: correlations differ by {gap:.2f} on average."
    )


def _too_few(rows: float) -> list[Finding]:
    caution = Finding("fair", f"Only {rows} rows were scored, so all this is rough.")
    return [caution] if rows < FEW_ROWS else []


def _graded(good: bool, fair: bool) -> Grade:
    return "good" if good else "fair" if fair else "poor"


def _share(gain: float, error: float) -> str:
    return f"{100 * abs(gain):.1f}% (±{100 * SURE * error:.1f})"
