"""Ratios as an SVG bar chart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from results import Kind, Row, figure

WIDTH, LINE = 880, 20
WORK_X, BESIDE_X, PLOT_X, PLOT_WIDTH, VALUE_X = 20, 308, 496, 294, 860
INK, FAINT, GRID, BAR = "#1f2328", "#59636e", "#d1d9e0", "#1f6feb"


@dataclass(frozen=True)
class Panel:
    kind: Kind
    title: str
    ticks: Sequence[float]

    def x(self, value: float) -> float:
        return PLOT_X + PLOT_WIDTH * min(value / self.ticks[-1], 1)


PANELS = (
    Panel(Kind.SPEED, "Speed, beside another way to do the work (longer is better)", range(9)),
    Panel(Kind.TIME, "Time, beside checking nothing (shorter is better)", range(5)),
)


def text(x: float, y: float, content: str, colour: str = INK, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{colour}" {style}>{escape(content)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.0f}" width="{width:.1f}" height="{height:.0f}" fill="{colour}"/>'


def draw_panel(panel: Panel, rows: Sequence[Row], top: int) -> Iterator[str]:
    yield text(WORK_X, top, panel.title, style='font-size="14" font-weight="bold"')
    yield text(WORK_X, top + LINE, "ckpt", FAINT) + text(BESIDE_X, top + LINE, "beside", FAINT)
    for tick in panel.ticks:
        yield text(panel.x(tick), top + LINE, f"{tick:g}×", FAINT, 'text-anchor="middle"')
        yield box(panel.x(tick), top + LINE + 5, 1, len(rows) * LINE + 2, FAINT if tick == 1 else GRID)
    for number, row in enumerate(rows):
        y = top + (number + 2) * LINE
        yield text(WORK_X, y, row.work) + text(BESIDE_X, y, row.beside, FAINT)
        yield box(PLOT_X, y - 10, panel.x(row.value) - PLOT_X, 12, BAR)
        yield text(VALUE_X, y, f"{figure(row.value)}×", style='text-anchor="end" font-weight="bold"')


def svg(rows: Sequence[Row]) -> str:
    parts: list[str] = []
    y = 30
    for panel in PANELS:
        shown = [row for row in rows if row.kind is panel.kind]
        if shown:
            parts += draw_panel(panel, shown, y)
            y += (len(shown) + 3) * LINE
    parts.append(text(VALUE_X, y - LINE, "medians, from make bench", FAINT, 'text-anchor="end"'))
    height = y
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" '
            f'height="{height}" font-family="Helvetica, Arial, sans-serif" font-size="12" role="img">',
            "<title>The measured speed of ckpt beside its baselines</title>",
            box(0, 0, WIDTH, height, "#ffffff"),
            *parts,
            "</svg>\n",
        ]
    )
