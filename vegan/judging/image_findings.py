"""An image model's metrics in plain words. Each caution says what to try next."""

from vegan.judging.report.page import Finding
from vegan.judging.verdict import COLLAPSED, graded, too_few

LONGER = "Train for longer, with a higher --trainer.max_steps."


def image_findings(metrics: dict[str, float], rows: int, classes: int) -> list[Finding]:
    findings = []
    if "capacity" in metrics:
        drawn, real = metrics["capacity"], metrics["real_capacity"]
        text = (
            f"A classifier trained on its draws is right on {drawn:.1f}% of real test images; "
            f"trained on real ones, on {real:.1f}%."
        )
        ours, theirs = drawn - 100 / classes, real - 100 / classes  # beyond chance
        findings = [Finding(graded(ours >= 0.9 * theirs, ours >= 0.6 * theirs), text, LONGER)]
    if "coverage" in metrics:
        drawn, real = metrics["coverage"], metrics.get("real_coverage", 1.0)
        text = (
            f"Its draws come near {drawn:.0%} of held-out images; training images, near {real:.0%}."
        )
        findings.append(Finding(graded(drawn >= 0.8 * real, drawn >= 0.3 * real), text, LONGER))
    if not findings:
        text = "No held-out image has a label, so little is scored."
        findings = [Finding("fair", text, "Give labelled images in --data.test_path.")]
    if "sharpness" in metrics:
        findings.append(_sharpness(metrics["sharpness"]))
    if "spread" in metrics:
        grade = graded(metrics["spread"] >= 0.75, metrics["spread"] >= 0.4)
        openings = {"good": "Draws are varied", "fair": "Draws vary little", "poor": COLLAPSED}
        text = f"at one label their spread is {metrics['spread']:.2f} of their error"
        findings.append(
            Finding(grade, f"{openings[grade]}: {text}.", f"{LONGER} Or lower --model.lr.")
        )
    return [*findings, copying(metrics.get("novelty")), *too_few(rows)]


def copying(novelty: float | None) -> Finding:
    if novelty is None:
        return Finding("good", "Real images repeat one another, so a repeat is no sign of copying.")
    grade = graded(novelty >= 0.8, novelty >= 0.4)
    opening = "Draws are no copies" if grade == "good" else "Draws may be copies, or too narrow"
    ratio = f"{novelty:.2f} times as far from the nearest training image as held-out images do"
    advice = "Compare them with their nearest training images, and add images if they match."
    return Finding(grade, f"{opening}: they lie {ratio}.", advice)


def _sharpness(ratio: float) -> Finding:
    grade = graded(0.88 <= ratio <= 1.2, 0.8 <= ratio <= 1.6)
    fault = "Draws are blurred" if ratio < 1 else "Draws are grainy"
    opening = "Draws are as sharp as real images" if grade == "good" else fault
    return Finding(grade, f"{opening}: they have {ratio:.2f} times the fine detail.", LONGER)
