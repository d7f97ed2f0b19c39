"""Picks figures out of a run's rows, and lays them out as a table of the manual."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from results import Kind, Row, duration, figure


@dataclass(frozen=True)
class Pick:
    """The rows that match these patterns. Some runs lack an optional one, as for want of a contender."""

    work: str
    beside: str = "*"
    optional: bool = False

    def among(self, rows: Sequence[Row]) -> list[Row]:
        return [
            row for row in rows if fnmatchcase(row.work, self.work) and fnmatchcase(row.beside, self.beside)
        ]


class Figure:
    """A cell that the run fills in. It is empty if the run has none of its rows."""

    def __init__(self, *picks: Pick) -> None:
        self.picks = picks

    def found(self, rows: Sequence[Row]) -> list[Row]:
        return [row for pick in self.picks for row in pick.among(rows)]

    def text(self, rows: Sequence[Row]) -> str:
        raise NotImplementedError


class Result(Figure):
    """The result of one row, or the range of several that are of one kind."""

    def text(self, rows: Sequence[Row]) -> str:
        found = sorted(self.found(rows), key=lambda row: row.value)
        if not found:
            return ""
        [kind] = {row.kind for row in found}
        low, high = figure(found[0].value), figure(found[-1].value)
        return (low if low == high else f"{low}–{high}") + kind.value


class Time(Figure):
    """What ckpt took in one row."""

    def text(self, rows: Sequence[Row]) -> str:
        return ", ".join(duration(row.times[0]) for row in self.found(rows) if row.times)


class WorstSet(Figure):
    def text(self, rows: Sequence[Row]) -> str:
        sets = [
            (row.worst_set.value if row.kind is Kind.SPEED else -row.worst_set.value, str(row.worst_set))
            for row in self.found(rows)
            if row.worst_set
        ]
        return min(sets)[1] if sets else ""


class Table:
    def __init__(self, headings: Sequence[str], *lines: Sequence[str | Figure]) -> None:
        self.headings = headings
        self.lines = lines

    def picks(self) -> Iterator[Pick]:
        for line in self.lines:
            for cell in line:
                if isinstance(cell, Figure):
                    yield from cell.picks

    def markdown(self, rows: Sequence[Row]) -> str:
        """Leaves out the lines and columns for which the run has no figure."""
        lines = [
            [cell if isinstance(cell, str) else cell.text(rows) for cell in line]
            for line in self.lines
            if any(isinstance(cell, Figure) and cell.found(rows) for cell in line)
        ]
        columns = [column for column in zip(self.headings, *lines, strict=True) if any(column[1:])]
        if not columns:
            return ""
        headings, *body = (f"| {' | '.join(line)} |" for line in zip(*columns))
        return "\n".join([headings, "|---" * len(columns) + "|", *body])
