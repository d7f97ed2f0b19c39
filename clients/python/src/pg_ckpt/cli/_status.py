"""pg-ckpt status."""

import sys
import time
from contextlib import suppress
from datetime import datetime
from typing import Any

from psycopg.rows import dict_row
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.text import Text

from .._database import Connection, rows
from ._output import counted, new_table, printable, result
from ._target import session

Row = dict[str, Any]

_SHOWN = 20
_FIRST_SAMPLE_SECONDS, _WATCH_SECONDS = 0.5, 2
_COLOURS = {"failing": "bold red", "lapsed": "red", "paused": "yellow", "running": "green", "stopped": "dim"}
_BAR_WIDTH = 8

_COVERED = "(key = %(prefix)s OR key ^@ %(start)s)"

# Rejects can be kept under a prefix, which has no row in the view status. Errors are read for few keys.
_PIPELINES = f"""
SELECT worst.*, (SELECT last_error FROM ckpt.status WHERE key = worst.key AND worst.last_error_at IS NOT NULL)
FROM (SELECT key, state, checkpoint_id AS position, lag, coalesce(rejects, 0) AS rejects, last_moved_at,
             last_error_at,
             coalesce(array_position('{{failing,lapsed,paused}}', state), 4) AS rank
      FROM (SELECT * FROM ckpt.status WHERE {_COVERED}) AS status
      FULL JOIN (SELECT key, count(*) AS rejects FROM ckpt.rejects WHERE {_COVERED} GROUP BY key) AS r
           USING (key)
      WHERE state <> 'stopped' OR checkpoint_id IS NOT NULL OR rejects > 0
         OR key NOT IN (SELECT key FROM ckpt.backup_status)
      ORDER BY rank, rejects IS NULL, lag DESC NULLS LAST, key LIMIT %(limit)s) AS worst
ORDER BY rank, rejects = 0, lag DESC NULLS LAST, key
"""
_BACKUPS = f"""
SELECT key, catalog, latest_restorable, latest_taken_at FROM ckpt.backup_status WHERE {_COVERED}
ORDER BY latest_taken_at NULLS FIRST, key LIMIT %(limit)s
"""


def _short(number: float) -> str:
    for unit in "", "k", "M", "G", "T", "P":
        if number < 999.5:
            break
        number /= 1000
    return f"{number:.3g}{unit}"


def _age(then: datetime | None, now: datetime) -> str:
    if then is None:
        return ""
    seconds = max(0, int((now - then).total_seconds()))
    units = (("d", 86400), ("h", 3600), ("min", 60))
    return next((f"{seconds // size} {unit}" for unit, size in units if seconds >= 2 * size), f"{seconds} s")


class Look:
    """The catalog at one moment."""

    def __init__(self, db: Connection, prefix: str, limit: int | None) -> None:
        self.at = time.monotonic()
        start = prefix + "/" if prefix[-1:].isascii() and prefix[-1:].isalnum() else prefix
        arguments = {"prefix": prefix, "start": start, "limit": limit and limit + 1}
        with db.transaction(), db.cursor(row_factory=dict_row) as cursor:
            # Compiling these queries would take longer than running them.
            [(self.now, _)] = rows(db, "SELECT now(), pg_catalog.set_config('jit', 'off', true)")
            pipelines = cursor.execute(_PIPELINES, arguments).fetchall()
            backups = cursor.execute(_BACKUPS, arguments).fetchall()
        self.pipelines, self.backups = pipelines[:limit], backups[:limit]
        self.has_more = limit is not None and max(len(pipelines), len(backups)) > limit
        for row in self.pipelines:
            row["rate"] = None
            del row["rank"]

    def measure_rates(self, db: Connection, seconds: float) -> None:
        """The catalog keeps no rates, so this looks at the running cursors again."""
        running = {
            r["key"]: r for r in self.pipelines if r["state"] == "running" and r["position"] is not None
        }
        if running:
            time.sleep(max(0, self.at + seconds - time.monotonic()))
            elapsed = time.monotonic() - self.at
            query = "SELECT key, checkpoint_id FROM ckpt.status WHERE key = ANY (%b) AND checkpoint_id >= 0"
            for key, position in rows(db, query, list(running)):
                running[key]["rate"] = round(max(0, float(position - running[key]["position"])) / elapsed, 1)

    def _pipelines(self) -> RenderableType:
        table = new_table()
        table.add_column("PIPELINE", overflow="fold")
        for heading in "STATE", "LAG", "", "RATE", "REJECTS", "MOVED":
            table.add_column(heading, justify="left" if heading in ("STATE", "") else "right", no_wrap=True)
        most = max(row["lag"] or 0 for row in self.pipelines)
        for row in self.pipelines:
            lag, state = row["lag"], row["state"]
            eighths = max(1, round(8 * _BAR_WIDTH * lag / most)) if lag else 0
            table.add_row(
                Text(printable(row["key"])),
                Text(state or "", _COLOURS.get(state, "")),
                "" if lag is None else _short(float(lag)),
                Text(("█" * (eighths // 8) + " ▏▎▍▌▋▊▉"[eighths % 8]).strip(), "cyan"),
                "" if row["rate"] is None else f"{_short(row['rate'])}/s",
                Text(_short(row["rejects"]) if row["rejects"] else "", "yellow"),
                _age(row["last_moved_at"], self.now),
            )
        return table

    def _errors(self, failed: list[Row]) -> RenderableType:
        table = new_table()
        table.add_column("PIPELINE", overflow="fold")
        table.add_column("AGE", justify="right", no_wrap=True)
        table.add_column("LAST ERROR", overflow="fold")
        for row in failed:
            message = (row["last_error"] or "(needs the grant write)").split("\n")[0]
            message = message.removeprefix("psycopg.errors.").removeprefix("pg_ckpt._errors.")
            message = printable(message if len(message) <= 200 else message[:199] + "…")
            style = "red" if row["state"] == "failing" else "dim"
            table.add_row(
                Text(printable(row["key"])), _age(row["last_error_at"], self.now), Text(message, style)
            )
        return table

    def _backups(self) -> RenderableType:
        table = new_table()
        table.add_column("BACKUP", overflow="fold")
        table.add_column("AGE", justify="right", no_wrap=True)
        table.add_column("NEWEST THAT RESTORES", overflow="fold")
        for row in self.backups:
            newest = row["latest_restorable"]
            table.add_row(
                Text(printable(row["key"])),
                _age(row["latest_taken_at"], self.now),
                Text("none is proven", "bold red") if newest is None else Text(printable(newest)),
            )
        return table

    def __rich__(self) -> RenderableType:
        parts: list[RenderableType] = []
        if self.pipelines:
            parts += ["", self._pipelines()]
        if failed := [row for row in self.pipelines if row["last_error_at"]]:
            parts += ["", self._errors(failed)]
        if self.backups:
            parts += ["", self._backups()]
        if self.has_more:
            shown = counted(max(len(self.pipelines), len(self.backups)), "key")
            parts += ["", Text(f"Only the worst {shown}. For others, give a prefix or --limit.", "dim")]
        return Group(*parts[1:]) if parts else "There is no such key, or you have no grant to read it."


def run(prefix: str, watch: bool, limit: int | None, dsn: str, as_json: bool) -> int:
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 160)
    limit = limit or (None if as_json else _SHOWN)

    def look(seconds: float) -> Look:
        found = Look(db, prefix, limit)
        found.measure_rates(db, seconds)
        return found

    def show(found: Look) -> None:
        if as_json:
            result(True, "", pipelines=found.pipelines, backups=found.backups)
            sys.stdout.flush()
        elif live.is_started:
            live.update(found, refresh=True)
        else:
            console.print(found)

    live = Live(console=console, auto_refresh=False, screen=True)
    with session(dsn) as db:
        found = look(_FIRST_SAMPLE_SECONDS)
        try:
            if watch and console.is_terminal and not as_json:
                live.start()
            show(found)
            with suppress(KeyboardInterrupt):
                while watch:
                    found = look(_WATCH_SECONDS)
                    time.sleep(max(0, found.at + _WATCH_SECONDS - time.monotonic()))
                    show(found)
        finally:
            live.stop()
    return 0
