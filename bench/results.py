"""The rows that benchmarks give, and their text."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from harness import Bench

HEADINGS = (
    "Work",
    "Beside",
    "ckpt",
    "Other",
    "Result",
    "Middle half",
    "95% interval",
    "Worst set",
    "Target",
    "",
)

# The bounds put on "about ten times" and "the same time". Quadratic or linear growth would give 100 or more.
ABOUT_TEN_TIMES = 15
THE_SAME_TIME = 1.5


class Kind(Enum):
    SPEED = "× the speed"
    TIME = "× the time"
    MEBIBYTES = " MiB"
    SECONDS = " s"
    RATE = " calls/s"


@dataclass(frozen=True)
class Part:
    """Marks a row as one set's share in a mean. The worst set of the family is held to the floor."""

    family: str
    name: str
    floor: float | None = None


@dataclass(frozen=True)
class SetResult:
    name: str
    value: float

    def __str__(self) -> str:
        return f"{figure(self.value)}× ({self.name})"


@dataclass(frozen=True)
class Row:
    work: str
    beside: str
    kind: Kind
    value: float
    target: float | None = None
    quartiles: tuple[float, float] | None = None
    times: tuple[float, float] | None = None
    interval: tuple[float, float] | None = None
    worst_set: SetResult | None = None
    part: Part | None = None

    @property
    def met(self) -> bool | None:
        if self.target is None:
            return None
        return self.value >= self.target if self.kind is Kind.SPEED else self.value <= self.target

    @property
    def result(self) -> str:
        return figure(self.value) + self.kind.value

    def cells(self) -> tuple[str, ...]:
        ours, theirs = map(duration, self.times) if self.times else ("", "")
        spread = " to ".join(map(figure, self.quartiles or ()))
        target = "" if self.target is None else f"{'≥' if self.kind is Kind.SPEED else '≤'} {self.target:g}"
        verdict = {None: "", True: "met", False: "missed"}[self.met]
        if self.interval and self.target and self.interval[0] <= self.target < self.interval[1]:
            verdict += ", within the noise"
        interval = " to ".join(f"{bound:.3f}" for bound in self.interval or ())
        return (
            self.work,
            self.beside,
            ours,
            theirs,
            self.result,
            spread,
            interval,
            str(self.worst_set or ""),
            target,
            verdict,
        )


Benchmark = Callable[[Bench], Iterator[Row]]


def median_row(
    work: str, beside: str, kind: Kind, samples: Sequence[float], target: float | None = None
) -> Row:
    low, median, high = statistics.quantiles(samples, method="inclusive")
    return Row(work, beside, kind, median, target, (low, high))


def compare(
    work: str,
    beside: str,
    kind: Kind,
    ours: Sequence[float],
    theirs: Sequence[float],
    target: float | None = None,
) -> Row:
    """The median of the ratios of each round, in which a slow moment of the machine cancels out."""
    ratios = [b / a if kind is Kind.SPEED else a / b for a, b in zip(ours, theirs, strict=True)]
    row = median_row(work, beside, kind, ratios, target)
    return replace(row, times=(statistics.median(ours), statistics.median(theirs)))


def figure(value: float) -> str:
    """Three significant digits, and at most two after the point."""
    if value >= 99.95:
        return f"{float(f'{value:.3g}'):,.0f}"
    return f"{value:.1f}" if value >= 9.995 else f"{value:.2f}"


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{figure(seconds * scale)} {unit}"


def used_columns(rows: Sequence[Row]) -> list[tuple[str, ...]]:
    columns = zip(HEADINGS, *(row.cells() for row in rows))
    return [column for column in columns if any(column[1:])]


def text_table(columns: Sequence[tuple[str, ...]]) -> str:
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    return "\n".join("  ".join(line).rstrip() for line in zip(*padded))
