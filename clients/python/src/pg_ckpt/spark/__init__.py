"""Exactly-once from Spark Structured Streaming."""

from collections.abc import Callable

from pyspark.sql import DataFrame

from ._sink import Sink

__all__ = ["sink"]


def sink(
    dsn: str, key: str, table: str, *, merge: str | None = None, staging_schema: str | None = None
) -> Callable[[DataFrame, int], None]:
    """A function for foreachBatch that commits each batch to the table once. Give each query its own key.

    table is a name as SQL has it, such as shop."Orders". Columns are matched by name.
    merge is SQL to run instead of an INSERT. It finds the batch's rows in the view "batch".
    staging_schema is where the sink makes a table for each batch. The default is the table's own schema.
    """
    return Sink(dsn, key, table, merge, staging_schema)
