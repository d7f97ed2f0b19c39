"""What the Spark tests share: one session, and a folder of files as each test's source."""

import functools
import itertools
import json
import pathlib
import tempfile

from ckpt_test import connect, value, wait_until
from example_case import ExampleCase, create_sink
from pg_ckpt.spark import sink
from spark_session import new_session

DSN = "user=loader"


@functools.cache
def shared_session():
    with connect() as db:
        create_sink(db, "docs/guides/spark.md", "orders", "NEW.note = 'gate'")
        db.execute("CALL ckpt.table_guard('orders', 'example/')")
    # An odd zone, which no stored time may show.
    return new_session("local[2]", {"spark.sql.session.timeZone": "Asia/Kathmandu"})


def stream_of(session, folder, schema="id long, note string"):
    return session.readStream.schema(schema).option("maxFilesPerTrigger", 1).json(f"{folder}/in")


def run_query(stream, function, folder, mode="append"):
    writer = stream.writeStream.outputMode(mode).foreachBatch(function).trigger(availableNow=True)
    query = writer.option("checkpointLocation", f"{folder}/checkpoint").start()
    query.awaitTermination()
    return query


class SparkCase(ExampleCase):
    def setUp(self):
        super().setUp()
        self.spark = shared_session()
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "in").mkdir()
        self.ids, self.expected = itertools.count(), []
        self.db.execute("BEGIN; CALL ckpt.table_waive('orders'); TRUNCATE orders; COMMIT")

    def write_file(self, records):
        """Each file is one batch."""
        name = f"{len(list((self.folder / 'in').iterdir()))}.json"
        (self.folder / "in" / name).write_text("".join(json.dumps(record) + "\n" for record in records))

    def add_batch(self, count=10, note="plain"):
        rows = [(number, note) for number in itertools.islice(self.ids, count)]
        self.write_file({"id": number, "note": note} for number, note in rows)
        self.expected += rows

    def load(self):
        return run_query(stream_of(self.spark, self.folder), sink(DSN, self.key, "orders"), self.folder)

    def cursor(self):
        return value(self.db, "SELECT checkpoint_id FROM ckpt.cursor_get(%s)", self.key)

    def assert_loaded(self):
        self.assertEqual(self.db.execute("SELECT * FROM orders ORDER BY id").fetchall(), self.expected)

    def status(self):
        query = "SELECT state, last_error FROM ckpt.status WHERE key = %s"
        return self.db.execute(query, (self.key,)).fetchone()

    def until_nothing_is_cached(self):
        master = self.spark.sparkContext._jsc.env().blockManager().master()
        wait_until(lambda: all(s.rddBlocks().isEmpty() for s in master.getStorageStatus()), "an empty cache")
