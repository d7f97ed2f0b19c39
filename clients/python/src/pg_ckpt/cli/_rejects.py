"""pg-ckpt rejects."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from .._database import Connection, rows
from ._files import MALFORMED_ROW, BadFile
from ._output import Refusal, counted, new_table, printable, result
from ._target import Destination, Target, as_usage, session

_BATCH_RECORDS, _BATCH_BYTES = 5000, 16 << 20

# A cause is a message's first line, without the value or the place that it ends with.
_CAUSES = r"""
SELECT count(*), sqlstate,
       regexp_replace(split_part(message, E'\n', 1), ': ".*"$|(?<=^value) ".*"| at byte \d+', '') AS cause,
       min(reject_id)
FROM ckpt.rejects WHERE key = %s GROUP BY sqlstate, cause ORDER BY 1 DESC, 4
"""
_BATCH = """
SELECT reject_id, origin, record FROM (
    SELECT *, sum(length(record)) OVER (ORDER BY reject_id) - length(record) AS bytes_before
    FROM (SELECT * FROM ckpt.rejects WHERE key = %s AND reject_id > %s AND reject_id <= %s AND sqlstate <> %s
          ORDER BY reject_id LIMIT %s) AS next) AS sized
WHERE coalesce(bytes_before, 0) < %s ORDER BY reject_id
"""


def _count(db: Connection, key: str) -> tuple[int, int]:
    """How many there are, and the last one's id. Says so if they are under a key close by."""
    with as_usage():
        if not rows(db, "SELECT ckpt.has_access(%s, 'read')", key)[0][0]:
            raise Refusal(f'you have no grant to read "{key}"')
    [(count, last)] = rows(db, "SELECT count(*), max(reject_id) FROM ckpt.rejects WHERE key = %s", key)
    if not count and not rows(db, "SELECT FROM ckpt.status WHERE key = %s", key):
        query = "SELECT DISTINCT key FROM ckpt.rejects WHERE key ^@ %s ORDER BY key LIMIT 5"
        if others := rows(db, query, key):
            raise Refusal(f'"{key}" has no rejects, but these have: ' + ", ".join(row[0] for row in others))
    return count, last or 0


def show(dsn: str, key: str, as_json: bool) -> int:
    table = new_table()
    table.add_column("COUNT", justify="right", no_wrap=True)
    table.add_column("SQLSTATE", no_wrap=True)
    table.add_column("CAUSE", overflow="fold")
    table.add_column("FIRST", overflow="fold")
    with session(dsn) as db:
        _count(db, key)
        causes = rows(db, _CAUSES, key)
        query = "SELECT reject_id, origin FROM ckpt.rejects WHERE key = %s AND reject_id = ANY (%s::bigint[])"
        origins = dict(rows(db, query, key, [cause[3] for cause in causes]))
    for count, sqlstate, cause, first in causes:
        if as_json:
            result(True, "", count=count, sqlstate=sqlstate, cause=cause, first=origins.get(first))
        else:
            texts = (f"{count:,}", sqlstate, cause or "(needs the grant write)", origins.get(first) or "")
            table.add_row(*(Text(printable(text)) for text in texts))
    if not as_json:
        Console().print(table if causes else Text(printable(f"{key} has no rejects.")))
    return 0


def _batches(db: Connection, key: str, last: int) -> Iterator[list[tuple[int, str | None, bytes | None]]]:
    """A row of CSV that never became a record stays where it is."""
    done = -1
    while batch := rows(db, _BATCH, key, done, last, MALFORMED_ROW, _BATCH_RECORDS, _BATCH_BYTES):
        done = batch[-1][0]
        yield batch


def retry(dsn: str, key: str, destination: Destination, as_json: bool) -> int:
    loaded = 0
    with session(dsn) as db:
        target = Target(db, key, destination)
        count, last = _count(db, key)
        for batch in _batches(db, key, last):
            ids, origins, records = map(list, zip(*batch))
            for _, origin, record in batch:
                try:
                    target.check_dates((record or b"").replace(b"\n", b" "), lambda _: None)
                except BadFile as error:
                    raise error.within(origin or key) from None
            with db.transaction():
                target.order_dates(db)
                with as_usage():
                    rows(db, "SELECT ckpt.reject_remove(%s, %s::bigint[])", key, ids)
                loaded += target.ingest(db, records, origins, len(batch))[0]
    text = f"Loaded {loaded:,} of {counted(count, 'reject')}."
    result(as_json, text, loaded=loaded, rejected=count - loaded)
    return 1 if loaded < count else 0


def discard(dsn: str, key: str, as_json: bool) -> int:
    query = "SELECT ckpt.reject_remove(%s, array_agg(reject_id)) FROM ckpt.rejects WHERE key = %s"
    with session(dsn) as db, as_usage():
        count = rows(db, query, key, key)[0][0] if _count(db, key)[0] else 0
    result(as_json, f"Discarded {counted(count, 'reject')}.", discarded=count)
    return 0
