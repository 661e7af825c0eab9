"""A self-contained HTML report."""

import base64
import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

import jinja2
import matplotlib
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from PIL import Image

REAL, DRAWN, BASELINE = "#222222", "#1f77b4", "#d9822b"
STYLE: dict = {
    "text.parse_math": False,  # a column's name may hold dollar signs
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}

Grade = Literal["good", "fair", "poor"]


@dataclass(frozen=True)
class Finding:
    grade: Grade
    text: str


@dataclass(frozen=True)
class Section:
    """`table` is rows of text, of which the first is the header."""

    title: str
    text: str
    figure: Figure | None = None
    table: list[list[str]] = field(default_factory=list)


@dataclass
class Page:
    title: str
    verdict: Finding
    findings: list[Finding]
    scored: str
    sections: list[Section]

    def html(self) -> str:
        pages = jinja2.Environment(
            loader=jinja2.PackageLoader("vegan.judging.report", "."), autoescape=True
        )
        pages.filters["png"] = lambda figure: base64.b64encode(png(figure)).decode()
        return pages.get_template("page.html").render(page=self)

    def pictures(self) -> dict[str, Image.Image]:
        """Each figure, under its section's title in lower case, with underscores for spaces."""
        return {
            section.title.lower().replace(" ", "_"): Image.open(io.BytesIO(png(section.figure)))
            for section in self.sections
            if section.figure
        }


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def panels(rows: int, columns: int, size: float = 3.0) -> tuple[Figure, list[Axes]]:
    figure = Figure((size * columns, 0.75 * size * rows + 0.2), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def plain_log_ticks(*sides: Axis) -> None:
    """A log axis's own labels are written as maths, which `STYLE` leaves unparsed."""
    for side in sides:
        side.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        side.set_major_formatter("{x:g}")
        side.set_minor_formatter(ticker.NullFormatter())


def png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    with styled():
        figure.savefig(buffer, format="png", dpi=120, metadata={"Software": None})
    return buffer.getvalue()


def short(name: str) -> str:
    return name if len(name) <= 24 else name[:23] + "…"


def in_words(values: Iterable[object]) -> list[str]:
    return [f"{each:.4g}" if isinstance(each, float) else str(each) for each in values]
