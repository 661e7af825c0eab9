"""Metrics in plain words."""

import math

from vegan.report.page import Finding, Grade

# A difference counts once it passes this many standard errors.
SURE = 2
FEW_ROWS = 30


def table_findings(metrics: dict[str, float]) -> list[Finding]:
    findings = [_against_linear(metrics), _against_unconditional(metrics), _spread(metrics)]
    if "coverage90" in metrics:
        findings.append(_coverage(metrics))
    if "correlation_gap" in metrics:
        findings.append(_dependence(metrics))
    findings.append(copying(metrics.get("novelty"), "row"))
    if metrics["rows"] < FEW_ROWS:
        findings.append(
            Finding("fair", f"Only {metrics['rows']} rows were scored, so all this is rough.")
        )
    return findings


def overall(findings: list[Finding]) -> Finding:
    """The worst grade decides. The first finding is the comparison with a baseline."""
    if poor := [finding for finding in findings if finding.grade == "poor"]:
        return Finding("poor", f"No. {poor[0].text}")
    if all(finding.grade == "good" for finding in findings):
        return Finding("good", f"Yes. {findings[0].text}")
    return Finding("fair", f"Usable, with the cautions below. {findings[0].text}")


def copying(novelty: float | None, item: str) -> Finding:
    if novelty is None:
        return Finding(
            "good", "Real rows repeat one another's outputs, so a repeat is no sign of copying."
        )
    grade = _graded(novelty >= 0.8, novelty >= 0.4)
    opening = f"Draws do not copy training {item}s" if grade == "good" else "Draws may be copies"
    return Finding(
        grade,
        f"{opening}: they lie {novelty:.2f} times as far from one as held-out {item}s do.",
    )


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
        opening = "The model has collapsed" if grade == "poor" else "Draws vary too little"
    return Finding(grade, f"{opening}: their spread is {spread:.2f} times their error.")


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


def _graded(good: bool, fair: bool) -> Grade:
    return "good" if good else "fair" if fair else "poor"


def _share(gain: float, error: float) -> str:
    return f"{100 * abs(gain):.1f}% (±{100 * SURE * error:.1f})"
