"""A batch DataFrame, written under a claim."""

import hashlib

from pyspark.sql import DataFrame

from .._database import Connection, require, rows
from .._errors import OtherContent, about
from ._attempts import IDLE_LIMIT, Attempts
from ._rows import Rows, with_rows
from ._table import Table

_CLAIM = "ckpt.item_claim(%s, %s, %s, timeout => %s)"


def write_once(df: DataFrame, dsn: str, key: str, item: str, table: str) -> bool:
    """Commits the rows to the table with a claim of the item, and says whether the item was new.

    The rows of a known item are not computed. table is as for sink.
    """
    if df.isStreaming:
        raise ValueError("write_once takes a batch DataFrame. For a stream, use sink")

    def claim(target: Table) -> tuple[object, ...]:
        """With a digest of the table's name, so that a write to a second table does not pass for a retry."""
        return key, item, hashlib.sha256(target.name.encode()).digest(), IDLE_LIMIT

    attempts = Attempts(dsn, item)

    def is_new(db: Connection) -> bool:
        require(db)
        target = Table(db, table, df.schema)
        with db.transaction(force_rollback=True):
            return bool(rows(db, f"SELECT {_CLAIM}", *claim(target))[0][0])

    def write(db: Connection, batch: Rows) -> bool:
        target = Table(db, table, batch.schema)
        with attempts.transaction(db, _CLAIM, *claim(target)) as won:
            if won:
                target.write(batch)
        return bool(won)

    try:
        return attempts.run(is_new) and with_rows(df, lambda batch: attempts.run(lambda db: write(db, batch)))
    except OtherContent as error:
        message = (
            f"the item {item} of {key} was claimed for something other than the table {table}: give each "
            "table its own key"
        )
        raise about(key, OtherContent, message) from error
