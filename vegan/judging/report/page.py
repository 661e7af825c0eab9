"""A self-contained HTML report."""

import base64
import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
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
    """`advice` says what to try next, and is shown unless the grade is good."""

    grade: Grade
    text: str
    advice: str = ""

    def __str__(self) -> str:
        return self.text if self.grade == "good" else f"{self.text} {self.advice}".strip()


@dataclass(frozen=True)
class Section:
    """
    Attributes:
        table: Rows of text, of which the first is the header.
        wide: Whether each figure takes a row to itself. Otherwise they flow in a grid.
    """

    title: str
    text: str
    figures: list[Figure] = field(default_factory=list)
    table: list[list[str]] = field(default_factory=list)
    wide: bool = False

    @cached_property
    def pngs(self) -> list[bytes]:
        return [png(figure) for figure in self.figures]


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
        pages.filters["base64"] = lambda content: base64.b64encode(content).decode()
        return pages.get_template("page.html").render(page=self)

    def pictures(self) -> dict[str, Image.Image]:
        """Each section's figures, under its title in lower case, with underscores for spaces."""
        return {
            section.title.lower().replace(" ", "_"): _sheet(section.pngs, 1 if section.wide else 3)
            for section in self.sections
            if section.figures
        }


def _sheet(pngs: list[bytes], columns: int) -> Image.Image:
    images = [Image.open(io.BytesIO(each)) for each in pngs]
    width, height = (max(sides) for sides in zip(*(each.size for each in images), strict=True))
    size = width * min(columns, len(images)), height * -(-len(images) // columns)
    sheet = Image.new("RGB", size, "white")
    for place, image in enumerate(images):
        sheet.paste(image, (width * (place % columns), height * (place // columns)))
    return sheet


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
        figure.savefig(buffer, format="png", dpi=130, metadata={"Software": None})
    return buffer.getvalue()


def short(name: str, most: int = 24) -> str:
    return name if len(name) <= most else name[: most - 1] + "…"


def in_words(values: Iterable[object]) -> list[str]:
    """
    >>> in_words([0.123456, 12345.6, 3, "a"])
    ['0.1235', '12,346', '3', 'a']
    """

    def number(value: float) -> str:
        return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:.4g}"

    return [number(each) if isinstance(each, float) else str(each) for each in values]
