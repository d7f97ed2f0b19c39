"""Replays, checkpoint directories, and the manual's programs."""

import re
import shutil
from unittest import mock

from ckpt_test import connect, value
from manual import code_blocks
from pg_ckpt.spark import _sink, sink
from pyspark.errors import StreamingQueryException
from servers import crash_and_restart
from spark_case import DSN, SparkCase, run_query, stream_of


class Batches(SparkCase):
    def forget_commit(self, batch_id):
        """As if the driver had died just after the database's commit."""
        for file in (self.folder / "checkpoint/commits").glob(f"*{batch_id}*"):
            file.unlink()

    def repair_of(self, error):
        with self.assertRaises(StreamingQueryException) as caught:
            self.load()
        return re.search(rf"{error}: .*run: (.*;)", str(caught.exception))[1]

    def test_empty_batch_moves_the_cursor_and_the_source_is_the_querys_id(self):
        self.add_batch()
        self.write_file([{"id": -1}])
        orders = stream_of(self.spark, self.folder).where("id >= 0")
        query = run_query(orders, sink(DSN, self.key, "orders"), self.folder)
        self.assert_loaded()
        self.assertEqual(self.cursor(), 2)
        self.assertEqual(value(self.db, "SELECT source FROM ckpt.status WHERE key = %s", self.key), query.id)

    def test_stateful_query_keeps_its_state_through_a_replay(self):
        def count():
            totals = (
                stream_of(self.spark, self.folder).groupBy("note").count().selectExpr("count AS id", "note")
            )
            run_query(totals, sink(DSN, self.key, "orders"), self.folder, "update")

        self.add_batch(3)
        count()
        self.forget_commit(0)
        shutil.rmtree(self.folder / "checkpoint/state")
        self.add_batch(4)
        count()
        self.expected = [(3, "plain"), (7, "plain")]
        self.assert_loaded()

    def test_deleted_checkpoint_directory(self):
        self.add_batch()
        self.load()
        shutil.rmtree(self.folder / "checkpoint")
        repair = self.repair_of("OtherSource")
        self.assert_loaded()
        self.db.execute(f"TRUNCATE orders; {repair}")
        self.load()
        self.assert_loaded()

    def test_older_checkpoint_directory(self):
        self.add_batch()
        self.load()
        shutil.copytree(self.folder / "checkpoint", self.folder / "copy")
        self.add_batch()
        self.add_batch()
        self.load()
        shutil.rmtree(self.folder / "checkpoint")
        (self.folder / "copy").rename(self.folder / "checkpoint")
        self.db.execute(f"{self.repair_of('PositionLost')} DELETE FROM orders WHERE id >= 10")
        self.load()
        self.assert_loaded()

    def test_query_that_had_another_sink(self):
        self.add_batch()
        run_query(stream_of(self.spark, self.folder), lambda *_: None, self.folder)
        self.expected = []
        self.add_batch()
        self.db.execute(self.repair_of("PositionLost"))
        self.load()
        self.assert_loaded()

    def test_crash_empties_the_staging_table(self):
        def copy_then_crash(*arguments, copy_rows=_sink.copy_rows):
            attempts = copy_rows(*arguments)
            crash_and_restart()
            return attempts

        self.add_batch()
        with mock.patch.object(_sink, "copy_rows", copy_then_crash):
            self.assertRaisesRegex(StreamingQueryException, "0 of the batch's 10 rows", self.load)
        self.db = self.enterContext(connect())
        self.assertIsNone(self.cursor())
        self.load()
        self.assert_loaded()

    def test_commit_is_durable_whatever_the_session_says(self):
        self.add_batch(1)
        merge = "INSERT INTO orders SELECT id, current_setting('synchronous_commit') FROM batch"
        function = sink(f"{DSN} options='-c synchronous_commit=off'", self.key, "orders", merge=merge)
        run_query(stream_of(self.spark, self.folder), function, self.folder)
        self.expected = [(0, "on")]
        self.assert_loaded()

    def test_the_manual(self):
        insert, upsert = code_blocks("docs/guides/spark.md", "python")
        names = {"dsn": "user=postgres"}

        def run(program, schema, checkpoint):
            names.update(
                orders=stream_of(self.spark, self.folder, schema), checkpoint=f"{self.folder}/{checkpoint}"
            )
            exec(program, names)
            names["query"].processAllAvailable()
            names["query"].stop()

        self.add_batch(3)
        run(insert, "id long, note string", "first")
        self.assert_loaded()
        self.write_file({"id": n, "note": "100%s", "deleted": n == 0} for n in (0, 1, 3))
        run(upsert, "id long, note string, deleted boolean", "second")
        self.expected = [(1, "100%s"), (2, "plain"), (3, "100%s")]
        self.assert_loaded()
