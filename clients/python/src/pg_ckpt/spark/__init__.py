"""Exactly-once from Spark."""

from collections.abc import Callable

from pyspark.sql import DataFrame

from ._once import write_once
from ._sink import Sink

__all__ = ["sink", "write_once"]


def sink(dsn: str, key: str, table: str, *, merge: str | None = None) -> Callable[[DataFrame, int], None]:
    """A function for foreachBatch that commits each batch to the table once. Give each call its own key.

    table is a name as SQL has it, such as shop."Orders". Columns are matched by name.
    merge is SQL to run instead of an INSERT. It finds the batch's rows in the view "batch".
    """
    return Sink(dsn, key, table, merge)
