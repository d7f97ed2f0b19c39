"""Replays, checkpoint directories, and the manual's programs."""

import re
import shutil
from unittest import mock

from ckpt_test import connect, value
from manual import code_blocks
from pg_ckpt.spark import sink
from pg_ckpt.spark._rows import Rows
from pyspark.errors import StreamingQueryException
from servers import crash_and_restart
from spark_case import DSN, SparkCase, run_query, stream_of


class Batches(SparkCase):
    def forget_commit(self, batch_id):
        """As if the driver had died just after the database's commit."""
        for file in (self.folder / "checkpoint/commits").glob(f"*{batch_id}*"):
            file.unlink()

    def repair(self, error, delete=""):
        with self.assertRaises(StreamingQueryException) as caught:
            self.load()
        repair = re.search(rf"{error}: .*run: (.*;)", str(caught.exception))[1]
        self.db.execute(re.sub(r"/\*.*\*/", delete, repair))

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
        self.repair("OtherSource", "TRUNCATE orders;")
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
        self.repair("PositionLost", "DELETE FROM orders WHERE id >= 10;")
        self.load()
        self.assert_loaded()

    def test_query_that_had_another_sink(self):
        self.add_batch()
        run_query(stream_of(self.spark, self.folder), lambda *_: None, self.folder)
        self.expected = []
        self.add_batch()
        self.repair("PositionLost")
        self.load()
        self.assert_loaded()

    def test_directory_that_is_one_batch_behind(self):
        """Its batch 1 has the same offset as the one that committed, and one more file."""
        self.add_batch()
        self.load()
        shutil.copytree(self.folder / "checkpoint", self.folder / "copy")
        self.add_batch()
        self.load()
        shutil.rmtree(self.folder / "checkpoint")
        (self.folder / "copy").rename(self.folder / "checkpoint")
        self.add_batch()
        everything = self.spark.readStream.schema("id long, note string").json(f"{self.folder}/in")
        with self.assertRaisesRegex(StreamingQueryException, "PositionLost"):
            run_query(everything, sink(DSN, self.key, "orders"), self.folder)
        self.repair("PositionLost", "DELETE FROM orders WHERE id >= 10;")
        self.load()
        self.assert_loaded()

    def test_replay_may_compute_other_rows(self):
        self.add_batch()
        self.load()
        self.forget_commit(0)
        other = stream_of(self.spark, self.folder).selectExpr("id", "uuid() AS note")
        run_query(other, sink(DSN, self.key, "orders"), self.folder)
        self.assert_loaded()

    def test_second_call_under_one_key(self):
        def split(first, second):
            def write(batch, batch_id):
                first(batch.where("id < 9"), batch_id)
                second(batch.where("id >= 9"), batch_id)

            run_query(stream_of(self.spark, self.folder), write, self.folder)

        self.add_batch()
        one, other = sink(DSN, self.key, "orders"), sink(f"{DSN} application_name=x", self.key, "orders")
        # From the second run on, the first call is a true retry.
        for second in one, other, one:
            with self.assertRaisesRegex(StreamingQueryException, "give each call its own key"):
                split(one, second)
        split(one, sink(DSN, f"{self.key}/rest", "orders"))
        self.assert_loaded()

    def test_one_key_in_two_databases(self):
        self.db.execute("CREATE DATABASE mirror")
        with connect(dbname="mirror") as mirror:
            mirror.execute("CREATE EXTENSION ckpt CASCADE; CREATE TABLE orders (id bigint, note text)")
            sinks = [sink(dsn, self.key, "orders") for dsn in (DSN, "user=postgres dbname=mirror")]
            self.add_batch()
            run_query(stream_of(self.spark, self.folder), lambda *a: [s(*a) for s in sinks], self.folder)
            self.assertEqual(value(mirror, "SELECT count(*) FROM orders"), 10)
        self.assert_loaded()

    def test_rides_through_a_crash_of_the_server(self):
        write = sink(DSN, self.key, "orders")

        def crash_then_write(batch, batch_id):
            if batch_id == 1:
                crash_and_restart()
            write(batch, batch_id)

        self.add_batch()
        self.add_batch()
        run_query(stream_of(self.spark, self.folder), crash_then_write, self.folder)
        self.db = self.enterContext(connect())
        self.assert_loaded()
        taken = "SELECT count(*) FROM ckpt.events WHERE key = %s AND event = 'lease_acquire'"
        self.assertEqual(value(self.db, taken, self.key), 2)

    def test_rows_that_leave_the_cache_are_computed_again(self):
        losses = [1]

        def lose_a_block(rows, fetch=Rows._fetch):
            if losses:
                block = rows._storage.RDDBlockId(rows._pieces.id(), losses.pop())
                rows._context._jsc.env().blockManager().removeBlock(block, True)
            return fetch(rows)

        self.add_batch()
        with mock.patch.object(Rows, "_fetch", lose_a_block), self.assertLogs("pg_ckpt") as logged:
            orders = stream_of(self.spark, self.folder).repartition(2)
            run_query(orders, sink(DSN, self.key, "orders"), self.folder)
        self.assertIn("partition 1 has left", logged.output[0])
        self.assert_loaded()

    def test_status_says_why_it_fails(self):
        self.db.execute("ALTER TABLE orders ADD CONSTRAINT poison CHECK (id <> 3)")
        self.add_batch()
        self.assertRaises(StreamingQueryException, self.load)
        self.db.execute("ALTER TABLE orders DROP CONSTRAINT poison")
        self.assertRegex("%s: %s" % self.status(), '^failing: .*CheckViolation.*"poison"')
        self.load()
        self.assertEqual(self.status()[0], "stopped")
        self.assert_loaded()

    def test_write_that_keeps_failing_ends(self):
        self.add_batch()
        failing = sink(DSN, self.key, "orders", merge="DO $$ BEGIN RAISE deadlock_detected; END $$")
        with self.assertRaisesRegex(StreamingQueryException, "times at position 0"):
            run_query(stream_of(self.spark, self.folder), failing, self.folder)

    def test_key_that_the_guard_does_not_cover(self):
        self.add_batch()
        with self.assertRaisesRegex(StreamingQueryException, "NoProgress"):
            run_query(
                stream_of(self.spark, self.folder), sink("user=postgres", "typo", "orders"), self.folder
            )
        self.expected = []
        self.assert_loaded()

    def test_commit_is_durable_whatever_the_session_says(self):
        self.add_batch(1)
        merge = "INSERT INTO orders SELECT id, current_setting('synchronous_commit') FROM batch"
        function = sink(f"{DSN} options='-c synchronous_commit=off'", self.key, "orders", merge=merge)
        run_query(stream_of(self.spark, self.folder), function, self.folder)
        self.expected = [(0, "on")]
        self.assert_loaded()

    def test_the_manual(self):
        insert, upsert, once = code_blocks("docs/guides/spark.md", "python")
        self.db.execute("CREATE SCHEMA manual; SET search_path = manual")
        self.db.execute("".join(code_blocks("docs/guides/spark.md", "sql")))
        names = {"dsn": "user=postgres options=-csearch_path=manual", "spark": self.spark}

        def run(program, schema, checkpoint):
            stream = stream_of(self.spark, self.folder, schema)
            names.update(orders=stream, changes=stream, checkpoint=f"{self.folder}/{checkpoint}")
            exec(program, names)
            names["query"].processAllAvailable()
            names["query"].stop()

        self.add_batch(3)
        run(insert, "id long, note string", "first")
        self.assert_loaded()
        (self.folder / "in/0.json").unlink()
        changes = [
            (0, None),
            (1, "first"),
            (1, "100%s"),
            (2, None),
            (2, "back"),
            (3, "new"),
            (4, "brief"),
            (4, None),
        ]
        self.write_file(
            {"id": number, "note": note, "deleted": note is None, "seq": seq}
            for seq, (number, note) in reversed(list(enumerate(changes)))
        )
        run(upsert, "id long, note string, deleted boolean, seq long", "second")
        self.expected = [(1, "100%s"), (2, "back"), (3, "new"), (9, "filed")]

        names["path"] = f"{self.folder}/march"
        self.spark.sql("SELECT 9L AS id, 'filed' AS note").write.parquet(names["path"])
        exec(once, names)
        exec(once, names)
        self.assert_loaded()
