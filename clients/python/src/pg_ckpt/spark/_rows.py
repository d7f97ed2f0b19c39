"""A DataFrame's rows, computed once into Spark's cache, from which the driver reads them piece by piece.

Spark's own ways to fetch rows either hold all of them in the driver, or run a job for each partition.
"""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import pyarrow
from py4j.protocol import Py4JJavaError  # type: ignore[import-untyped]
from pyspark.serializers import NoOpSerializer
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.util import _load_from_socket

from .._retry import log
from ._columns import flattened

T = TypeVar("T")

_ATTEMPTS = 4  # as many as Spark gives a task


class RowsLost(RuntimeError):
    """An executor has gone, with rows that the driver had not read."""


def with_rows(frame: DataFrame, use: Callable[["Rows"], T]) -> T:
    """After a loss all rows are computed anew, since a second run may deal them to other partitions."""
    for _ in range(_ATTEMPTS - 1):
        try:
            with Rows(frame) as rows:
                return use(rows)
        except RowsLost as error:
            log.warning("computing the rows again: %s", error)
    with Rows(frame) as rows:
        return use(rows)


class Rows:
    def __init__(self, frame: DataFrame) -> None:
        self.schema = frame.schema
        self._frame = flattened(frame)
        self._context: Any = frame.sparkSession.sparkContext

    def __enter__(self) -> "Rows":
        large = self._frame.sparkSession.conf.get("spark.sql.execution.arrow.useLargeVarTypes")
        self._arrow_schema = to_arrow_schema(self._frame.schema, prefers_large_types=large == "true")
        self._storage = self._context._jvm.org.apache.spark.storage
        with self._session_settings():
            self._pieces = self._frame._jdf.toArrowBatchRdd()
            self._pieces.persist(self._storage.StorageLevel.MEMORY_AND_DISK_SER())
            try:
                self._piece_count = self._pieces.count()
            except BaseException:
                self.__exit__()
                raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._pieces.unpersist(False)

    @contextmanager
    def _session_settings(self) -> Iterator[None]:
        """Spark passes them to the tasks only within a SQL action, such as a streaming query's batch."""
        context = self._context
        in_action = context.getLocalProperty("spark.sql.execution.id")
        settings = {} if in_action else self._frame.sparkSession.conf.getAll
        before = {name: context.getLocalProperty(name) for name in settings if name.startswith("spark")}
        try:
            for name in before:
                context.setLocalProperty(name, settings[name])
            yield
        finally:
            for name, setting in before.items():
                context.setLocalProperty(name, setting)

    def __bool__(self) -> bool:
        return bool(self._piece_count)

    def __iter__(self) -> Iterator[pyarrow.RecordBatch]:
        count = 0
        for piece in self._fetch() if self else ():
            count += 1
            yield pyarrow.ipc.read_record_batch(pyarrow.py_buffer(piece), self._arrow_schema)
        if count != self._piece_count:
            raise RowsLost(f"Spark's cache has {count} of the {self._piece_count} pieces that it computed")

    def _fetch(self) -> Iterator[bytes]:
        blocks, block_id = self._context._jsc.env().blockManager(), self._storage.RDDBlockId
        serve = self._context._jvm.PythonRDD.serveIterator
        rdd_id, element = self._pieces.id(), self._pieces.elementClassTag()
        for partition in range(self._pieces.getNumPartitions()):
            try:
                block = blocks.get(block_id(rdd_id, partition), element)
                if block.isEmpty():
                    raise RowsLost(f"partition {partition} has left Spark's cache")
                port, secret, server = serve(block.get().data(), "serve ckpt's rows")
                pieces = _load_from_socket((port, secret), NoOpSerializer())
                try:
                    yield from iter(lambda: next(pieces, None), None)
                finally:
                    # A block that is not read to its end stays locked, and can never leave the cache.
                    deque(pieces, maxlen=0)
                server.getResult()  # To the socket's reader, a failure looks like the end.
            except Py4JJavaError as error:
                raise RowsLost(f"partition {partition} could not be read from Spark's cache") from error
