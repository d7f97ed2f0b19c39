"""write_once."""

from concurrent.futures import ThreadPoolExecutor

import pg_ckpt
from ckpt_test import value, wait_until
from example_case import AT_INSERT
from pg_ckpt.spark import write_once
from psycopg.errors import CheckViolation
from spark_case import DSN, SparkCase, stream_of


class Once(SparkCase):
    def frame(self, count, note="'plain'"):
        return self.spark.range(0, count, numPartitions=2).selectExpr("id", f"{note} AS note")

    def write(self, frame, item="march", table="orders"):
        return write_once(frame, DSN, self.key, item, table)

    def test_known_item_is_neither_computed_nor_written(self):
        self.assertIs(self.write(self.frame(25_000)), True)
        self.assertIs(self.write(self.frame(3, "string(raise_error('computed'))")), False)
        self.assertEqual([self.write(self.frame(0), "empty") for _ in range(2)], [True, False])
        self.expected = [(number, "plain") for number in range(25_000)]
        self.assert_loaded()

    def test_failure_claims_nothing_and_frees_the_cache(self):
        self.db.execute("ALTER TABLE orders ADD CONSTRAINT poison CHECK (id <> 3)")
        self.assertRaises(CheckViolation, self.write, self.frame(10))
        self.db.execute("ALTER TABLE orders DROP CONSTRAINT poison")
        self.db.execute("CREATE TABLE seconds (at timestamptz(0)); GRANT INSERT ON seconds TO loader")
        # Refused at the first of a partition's many pieces.
        times = self.spark.range(0, 2_000_000, numPartitions=1).selectExpr("timestamp_micros(id) AS at")
        self.assertRaises(TypeError, self.write, times, table="seconds")
        self.until_nothing_is_cached()
        self.assertIs(self.write(self.frame(1)), True)

    def test_two_jobs_at_once(self):
        waiting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
        with ThreadPoolExecutor() as pool, self.closed_gate(AT_INSERT):
            jobs = [pool.submit(self.write, self.frame(1, "'gate'")) for _ in range(2)]
            wait_until(lambda: value(self.db, waiting) == 2, "both jobs to wait")
        self.assertCountEqual([job.result() for job in jobs], [True, False])
        self.expected = [(0, "gate")]
        self.assert_loaded()

    def test_tasks_see_the_sessions_settings(self):
        self.spark.conf.set("spark.sql.mapKeyDedupPolicy", "LAST_WIN")
        self.addCleanup(self.spark.conf.unset, "spark.sql.mapKeyDedupPolicy")
        self.write(self.frame(1, "array_join(map_values(map(id, 'first', id, 'last')), '')"))
        self.expected = [(0, "last")]
        self.assert_loaded()

    def test_mistakes(self):
        self.db.execute("CREATE TABLE archive (LIKE orders); GRANT INSERT ON archive TO loader")
        self.write(self.frame(1))
        self.assertIs(self.write(self.frame(1), table="public.orders"), False)
        with self.assertRaisesRegex(pg_ckpt.OtherContent, "give each table its own key"):
            self.write(self.frame(1), table="archive")
        with self.assertRaisesRegex(ValueError, "use sink"):
            self.write(stream_of(self.spark, self.folder))
