"""Rows that were measured on each of many sets, as geometric means and as a table by set."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace

from results import Kind, Part, Row, SetResult, duration, figure


def mean_rows(parts: dict[Part, Row]) -> Iterator[Row]:
    sign = 1 if next(iter(parts.values())).kind is Kind.SPEED else -1
    part, worst = min(parts.items(), key=lambda each: sign * each[1].value)
    ours, theirs = (
        statistics.geometric_mean(times) for times in zip(*(row.times or () for row in parts.values()))
    )
    yield Row(
        f"{worst.work}, {len(parts)} {part.family} set{'s' * (len(parts) > 1)}",
        worst.beside,
        worst.kind,
        statistics.geometric_mean(row.value for row in parts.values()),
        worst.target,
        times=(ours, theirs),
        worst_set=SetResult(part.name, worst.value),
    )
    if part.floor:
        yield replace(worst, work=f"{worst.work}, worst {part.family} set", target=part.floor, part=None)


def summarised(rows: Sequence[Row]) -> list[Row]:
    groups: dict[tuple[str, str, str], dict[Part, Row]] = {}
    for row in rows:
        if row.part:
            groups.setdefault((row.work, row.part.family, row.beside), {})[row.part] = row
    return [mean for parts in groups.values() for mean in mean_rows(parts)] + [
        row for row in rows if not row.part
    ]


def columns_by_set(rows: Sequence[Row]) -> list[tuple[str, ...]]:
    columns: dict[str, dict[str, str]] = {}
    for row in rows:
        if row.part and row.times:
            if row.part.floor:
                columns.setdefault("ckpt in memory", {})[row.part.name] = duration(row.times[0])
            heading = f"{'Speed' if row.kind is Kind.SPEED else 'Time'} beside {row.beside}"
            columns.setdefault(heading, {})[row.part.name] = f"{figure(row.value)}×"
    names = list(dict.fromkeys(row.part.name for row in rows if row.part))
    return [("Set", *names)] + [
        (heading, *(cells.get(name, "") for name in names)) for heading, cells in columns.items()
    ]


def names_of_sets(rows: Sequence[Row], family: str) -> list[str]:
    return list(dict.fromkeys(row.part.name for row in rows if row.part and row.part.family == family))
