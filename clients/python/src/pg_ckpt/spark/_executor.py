"""The executors' side: each task attempt copies its rows to the staging table, under an id of its own."""

import io
import itertools
import re
import secrets
import sys
from collections.abc import Iterable, Iterator
from functools import partial

import pyarrow
from psycopg.sql import Composed
from pyarrow import compute, csv
from pyspark.sql import DataFrame

from .._database import connect
from .._retry import Backoff
from ._columns import flat

_CONNECT_ATTEMPTS = 8  # about seven seconds


def copy_rows(batch: DataFrame, dsn: str, statement: Composed) -> dict[int, int]:
    """The id and the count of rows of each attempt that Spark accepted."""
    # By position, because a name with a dot or a backtick means something to Spark.
    numbered = batch.toDF(*(f"c{number}" for number in range(len(batch.columns))))
    columns = [
        flat(numbered[name], field.dataType).alias(name)
        for name, field in zip(numbered.columns, batch.schema)
    ]
    results = numbered.select(*columns).mapInArrow(partial(_copy, dsn, statement), "attempt long, rows long")
    return {attempt: count for attempt, count in results.collect()}


def _copy(
    dsn: str, statement: Composed, parts: Iterable[pyarrow.RecordBatch]
) -> Iterator[pyarrow.RecordBatch]:
    _forget_spark_importers()
    parts = iter(parts)
    if (first := next(parts, None)) is None:
        return
    attempt, count = secrets.randbits(63), 0
    with Backoff().retry(lambda: connect(dsn), _CONNECT_ATTEMPTS) as db, db.cursor().copy(statement) as copy:
        for part in itertools.chain([first], parts):
            copy.write(_csv_of(part, attempt))
            count += part.num_rows
    yield pyarrow.record_batch([[attempt], [count]], names=["attempt", "rows"])


def _forget_spark_importers() -> None:
    """Before each task, PySpark has every cached importer of its own archives read that archive again, which
    takes longer than a small batch. Python makes an importer anew when an import needs it.
    """
    for path in list(sys.path_importer_cache):
        if re.search(r"/(pyspark\.zip|py4j-[^/]*\.zip|spark-core_[^/]*\.jar)(/|$)", path):
            sys.path_importer_cache.pop(path, None)


def _csv_of(part: pyarrow.RecordBatch, attempt: int) -> bytes:
    """Arrow quotes every string and writes nothing for NULL, as COPY expects."""
    columns = [pyarrow.repeat(str(attempt), part.num_rows), *map(_in_utc, part.columns)]
    text = io.BytesIO()
    csv.write_csv(
        pyarrow.record_batch(columns, names=["attempt", *part.schema.names]),
        text,
        csv.WriteOptions(include_header=False),
    )
    return text.getvalue()


def _in_utc(column: pyarrow.Array) -> pyarrow.Array:
    """Arrow writes a time with a zone ten times slower than one without, and rounds its offset."""
    if pyarrow.types.is_timestamp(column.type) and column.type.tz:
        text = column.cast(pyarrow.timestamp(column.type.unit)).cast(pyarrow.string())
        return compute.binary_join_element_wise(text, "Z", "")
    return column
