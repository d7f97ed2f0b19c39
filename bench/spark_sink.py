"""pg_ckpt.spark.sink beside Spark's own JDBC writer."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import Bench, expect
from pg_ckpt.spark import sink
from pyspark.sql import DataFrame
from results import Kind, Row, compare
from spark_session import new_session

COLUMNS = (
    "id",
    "CAST(id % 9973 AS INT) AS customer",
    "CAST(id % 100000 / 100 AS DECIMAL(12, 2)) AS amount",
    "timestamp_seconds(1767225600 + id) AS at",
    "concat('order number ', id) AS note",
)


def spark(bench: Bench) -> Iterator[Row]:
    database = bench.new_database()
    database.run(f"ALTER DATABASE {database.name} SET synchronous_commit = on")
    database.run(
        "CREATE TABLE orders (id bigint, customer int, amount numeric(12, 2), at timestamptz, note text)"
    )
    [driver] = Path(os.environ["CKPT_JARS"]).glob("postgresql-*.jar")
    session = new_session("local[2]", {"spark.driver.extraClassPath": str(driver)})
    bench.cleanup.callback(session.stop)
    # JDBC has no Unix sockets, so both go through a loopback port.
    port = database.value("SHOW port")

    def jdbc(batch: DataFrame, _: int) -> None:
        url = f"jdbc:postgresql://127.0.0.1:{port}/{database.name}?user=postgres&reWriteBatchedInserts=true"
        batch.write.jdbc(url, "orders", "append", {"batchsize": "10000", "driver": "org.postgresql.Driver"})

    def seconds_per_batch(source: str, count: int, write: Callable[[DataFrame, int], None]) -> float:
        """A new query reads the files in three batches. The first one, which takes the key, is not timed."""
        database.run("TRUNCATE orders; CHECKPOINT")
        times = []

        def timed_write(batch: DataFrame, batch_id: int) -> None:
            start = time.monotonic()
            write(batch, batch_id)
            times.append(time.monotonic() - start)

        stream = session.readStream.schema(session.read.parquet(source).schema).option(
            "maxFilesPerTrigger", 2
        )
        writer = stream.parquet(source).writeStream.foreachBatch(timed_write).trigger(availableNow=True)
        writer.option("checkpointLocation", tempfile.mkdtemp()).start().awaitTermination()
        expect(
            database.value("SELECT array[count(*), count(DISTINCT id)] FROM orders"),
            [3 * count] * 2,
            "the rows",
        )
        return sum(times[1:]) / 2

    for count in (1000,) if bench.smoke else (1000, 30_000, 500_000):
        source = f"{tempfile.mkdtemp()}/orders"
        session.range(0, 3 * count, numPartitions=6).selectExpr(*COLUMNS).write.parquet(source)
        dsn = f"host=127.0.0.1 port={port} dbname={database.name}"
        times = bench.interleave(
            60,
            {
                "ckpt": lambda number: seconds_per_batch(
                    source, count, sink(dsn, f"{count}/{number}", "orders")
                ),
                "other": lambda _: seconds_per_batch(source, count, jdbc),
            },
        )
        work = f"Spark, a batch of {count:,} rows"
        yield compare(work, "Spark's JDBC writer", Kind.SPEED, times["ckpt"], times["other"], 1)
