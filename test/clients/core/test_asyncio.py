"""pg_ckpt.aio on psycopg. It shares its logic with the blocking load, which has the further faults."""

import asyncio
import signal
import sys
import textwrap

import pg_ckpt
import psycopg
from ckpt_test import value
from core_case import CoreCase, count_to, insert
from pg_ckpt import aio
from relay import Relay


class Asyncio(CoreCase):
    def test_lease(self):
        async def main():
            async with aio.Lease("", self.key) as lease, await psycopg.AsyncConnection.connect() as db:
                async with lease.advance(db, await lease.cursor(db), 5):
                    await insert(db, [1])
                with self.assertRaises(pg_ckpt.AlreadyCommitted):
                    async with lease.advance(db, 0, 5):
                        self.fail("the block ran")
                with self.assertRaisesRegex(psycopg.ProgrammingError, "rolled back"):
                    async with lease.advance(db, 5, 6):
                        await db.execute("ROLLBACK; BEGIN")
                        await insert(db, [2])
                with self.assertRaisesRegex(TypeError, "not on Connection"):
                    lease.advance(self.db, 5, 6)

        asyncio.run(main())
        self.assertEqual((self.numbers(), self.status("lease_live")), ([1], False))

    def test_rides_through_a_killed_backend_and_a_silent_connection(self):
        relay, faults = Relay(), ["silence", "kill"]

        async def write(db, numbers):
            await insert(db, numbers)
            if 2 in numbers and faults and faults.pop() == "kill":
                await db.execute("SELECT pg_terminate_backend(pg_backend_pid())")
            elif 2 in numbers and not relay.silenced:
                relay.silence()

        with self.assertLogs("pg_ckpt") as logs:
            counts = asyncio.run(
                aio.load(f"host=127.0.0.1 port={relay.port}", self.key, count_to(6), write, ttl=2)
            )
        self.assertEqual((counts.records, self.numbers()), (6, list(range(6))))
        self.assertRegex("".join(logs.output), "(?s)retrying after 57P01.*gone silent")

    def test_a_plain_write_is_refused(self):
        with self.assertRaisesRegex(TypeError, "must be async"):
            asyncio.run(aio.load("", self.key, count_to(2), lambda db, numbers: None))
        self.assertIsNone(self.status("checkpoint_id"))

    def test_cancelling_rolls_back_and_releases(self):
        async def write(db, numbers):
            await insert(db, numbers)
            if 2 in numbers:
                asyncio.current_task().cancel()
                await db.execute("SELECT pg_sleep(600)")

        with self.assertRaises(asyncio.CancelledError):
            asyncio.run(aio.load("", self.key, count_to(6), write))
        self.assertEqual((self.numbers(), self.status("lease_live")), ([0, 1], False))

    def test_sigterm_releases_the_lease_of_every_load(self):
        program = """
            import asyncio, sys
            from pg_ckpt import aio
            write = lambda db, _: db.execute("SELECT pg_sleep(600)")
            async def main():
                keys = [f"{sys.argv[1]}/{n}" for n in range(3)]
                read = lambda _: [(1, None)]
                await asyncio.gather(*(aio.load("", key, read, write, ttl=600) for key in keys))
            asyncio.run(main())
        """
        worker = self.spawn([sys.executable, "-c", textwrap.dedent(program), self.key], PGUSER="postgres")
        sleeping = "SELECT count(*) = 3 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        worker.until(lambda: value(self.db, sleeping), "the statements")
        worker.terminate()
        self.assert_exits(worker, 128 + signal.SIGTERM)
        live = "SELECT array_agg(lease_live) FROM ckpt.status WHERE starts_with(key, %s)"
        self.assertEqual(value(self.db, live, self.key), [False] * 3)
        self.assertNotIn("Traceback", worker.log())
