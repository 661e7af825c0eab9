"""From findings to a verdict."""

import math
from typing import Any

from vegan.judging.report.page import Finding, Grade

FEW_ROWS = 30
COLLAPSED = "The model has collapsed"
VERDICTS = {"good": "yes", "fair": "usable", "poor": "no"}


def overall(findings: list[Finding]) -> Finding:
    """The worst grade decides. The first finding is the comparison with a baseline."""
    if poor := [finding for finding in findings if finding.grade == "poor"]:
        worst = min(poor, key=lambda finding: not finding.text.startswith(COLLAPSED))
        return Finding("poor", f"No. {worst.text}")
    if all(finding.grade == "good" for finding in findings):
        return Finding("good", f"Yes. {findings[0].text}")
    return Finding("fair", f"Usable, with the cautions below. {findings[0].text}")


def record(findings: list[Finding], scored: str, metrics: dict[str, float]) -> dict[str, Any]:
    """What `metrics.json` holds."""
    verdict = overall(findings)
    words = {"verdict": VERDICTS[verdict.grade], "summary": verdict.text, "scored": scored}
    cautions = [str(finding) for finding in findings if finding.grade != "good"]
    finite = {name: value if math.isfinite(value) else None for name, value in metrics.items()}
    return {**words, "cautions": cautions, **finite}


def too_few(rows: float) -> list[Finding]:
    text = f"Only {rows} rows were scored, so all this is rough."
    return [Finding("fair", text, "Give more rows in --data.test_path.")] * (rows < FEW_ROWS)


def graded(good: bool, fair: bool) -> Grade:
    return "good" if good else "fair" if fair else "poor"
