"""into and max_rejects: each record ends once in the table or in ckpt.rejects, and only a bad one there."""

import asyncio
import json
from unittest import mock

import pg_ckpt
import psycopg
from ckpt_test import value
from core_case import CoreCase, insert
from pg_ckpt import aio, into
from sqlalchemy import create_engine, text
from sqlalchemy.exc import IntegrityError
from sqlalchemy.ext.asyncio import async_sessionmaker, create_async_engine
from sqlalchemy.orm import sessionmaker
from test_sqlalchemy import Number

MIXED = [b'{"n": 1}', "{", None, '{"n": 1}', bytearray(b'{"n": 2}'), b"\xff", '"\ud800"', "{", '{"n": "x"}']
BAD = {2: b"{", 3: None, 4: b'{"n": 1}', 6: b"\xff", 7: b'"\xed\xa0\x80"', 8: b"{", 9: b'{"n": "x"}'}


def batches(*lists):
    return lambda position: list(enumerate(lists, 1))[position:]


def parse_and_insert(db, records):
    return insert(db, [int(json.loads(record or "")["n"]) for record in records])


class RejectsCase(CoreCase):
    def setUp(self):
        super().setUp()
        self.db.execute("ALTER TABLE numbers ADD PRIMARY KEY (n), ADD CHECK (n >= 0)")

    def load(self, write, *lists, **options):
        return pg_ckpt.load("", self.key, batches(*lists), write, **options)

    def load_async(self, write, *lists, **options):
        return asyncio.run(aio.load("", self.key, batches(*lists), write, **options))

    def rejects(self, columns="origin, record"):
        query = f"SELECT {columns} FROM ckpt.rejects WHERE key = %s ORDER BY reject_id"
        return self.db.execute(query, (self.key,)).fetchall()

    def assert_nothing_loaded(self):
        self.assertEqual((self.numbers(), self.rejects(), self.status("checkpoint_id") or 0), ([], [], 0))


class BadRecords(RejectsCase):
    def assert_sets_aside(self, load, write):
        counts = load(write, ['{"n": 0}'], [], MIXED, max_rejects=len(BAD))
        self.assertEqual(counts, pg_ckpt.Counts(batches=3, records=10, rejected=7))
        self.assertEqual(self.numbers(), [0, 1, 2])
        self.assertEqual(self.rejects(), [(f"after 2, record {n}", record) for n, record in BAD.items()])

    def test_into(self):
        self.assert_sets_aside(self.load, into("numbers"))

    def test_into_on_asyncio(self):
        self.assert_sets_aside(self.load_async, into("public.numbers"))

    def test_into_in_several_calls(self):
        with mock.patch("pg_ckpt._into._CALL_BYTES", 10):
            with self.assertRaises(psycopg.DataError):
                self.load(into("numbers"), MIXED, max_rejects=len(BAD) - 1)
            self.assert_sets_aside(self.load, into("numbers"))

    def test_into_inside_an_own_write(self):
        self.assert_sets_aside(self.load, lambda db, records: into("numbers")(db, records))

    def test_own_write(self):
        def write(db, records):
            parse_and_insert(db, [json.dumps(json.loads(r or "")) if r != MIXED[6] else "" for r in records])

        self.assert_sets_aside(self.load, write)
        causes = self.rejects("sqlstate, message")
        self.assertEqual([state for state, _ in causes], ["22000"] * 2 + ["23505"] + ["22000"] * 4)
        self.assertIn("JSONDecodeError", causes[0][1])

    def test_own_write_on_asyncio(self):
        self.load_async(insert, [1, -1, 2, 1], max_rejects=2)
        self.assertEqual((self.numbers(), self.rejects("record")), ([1, 2], [(b"-1",), (b"1",)]))

    def test_own_write_on_a_session(self):
        engine = create_engine("postgresql+psycopg://")
        self.addCleanup(engine.dispose)
        records = [{"n": n} for n in (1, -1, 2)]
        write = lambda db, rows: db.add_all(Number(**row) for row in rows)  # noqa: E731
        self.load(write, records, max_rejects=1, session=sessionmaker(engine))
        self.assertEqual(
            (self.numbers(), self.rejects("sqlstate, record")), ([1, 2], [("23514", b'{"n": -1}')])
        )

    def test_options_of_into(self):
        self.db.execute("ALTER TABLE numbers ADD doc jsonb, ALTER n SET DEFAULT 7")
        self.load(into("numbers", "doc"), ["[1]"])
        self.load(into("numbers", on_conflict="update", extra_fields="ignore"), [], ['{"n":7,"doc":2,"x":0}'])
        self.load(into("numbers", on_conflict="ignore"), [], [], ['{"n": 7, "doc": 3}'])
        self.assertEqual(self.db.execute("TABLE numbers").fetchall(), [(7, 2)])

    def test_equal_records_at_other_positions_are_other_rejects(self):
        for options, places in (
            ({"watermark": True}, ["the start", '["a\\n",1]']),
            ({"bookmark": ("test", 1)}, ["revision 0", "revision 1"]),
        ):
            read = lambda _: [(["a\n", 1], ["{"]), (["a\n", 2], ["{"])]  # noqa: E731
            pg_ckpt.load("", self.key, read, into("numbers"), max_rejects=1, **options)
            self.assertEqual(self.rejects("origin"), [(f"after {place}, record 1",) for place in places])
            self.key += "/next"


class Refusals(RejectsCase):
    def test_too_many_name_the_first_and_load_nothing(self):
        for write in into("numbers"), parse_and_insert:
            with self.assertRaisesRegex(psycopg.errors.CheckViolation, "(?s)after 0, record 2.*max_rejects"):
                self.load(write, ['{"n": 1}', '{"n": -1}', '{"n": -2}'], max_rejects=1)
            self.assert_nothing_loaded()
        with self.assertRaisesRegex(psycopg.DataError, "after 0, record 1"):
            self.load(into("numbers"), ["{"])

    def test_a_deadlock_or_an_outage_is_tried_again(self):
        self.db.execute(
            """
            CREATE SEQUENCE tries;
            CREATE FUNCTION trouble() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                CASE nextval('tries') % 3
                    WHEN 1 THEN RAISE deadlock_detected;
                    WHEN 2 THEN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60);
                    ELSE RETURN NEW;
                END CASE;
            END $$;
            CREATE TRIGGER trouble BEFORE INSERT ON numbers FOR EACH ROW EXECUTE FUNCTION trouble();
            """
        )
        with self.assertLogs("pg_ckpt", "WARNING"):
            self.load(into("numbers"), ['{"n": 1}'], max_rejects=9)
            self.load(parse_and_insert, [], ['{"n": 2}'], max_rejects=9)
        self.assertEqual((self.numbers(), self.rejects()), ([1, 2], []))
        self.assertEqual(value(self.db, "SELECT last_value FROM tries"), 6)

    def test_a_fault_of_the_table_or_of_rights(self):
        self.db.execute("CREATE ROLE stranger LOGIN; CALL ckpt.grant_access('stranger', 'write', 'example/')")
        self.db.execute("DROP TABLE numbers; CREATE TABLE numbers (n bigint) PARTITION BY LIST (n)")

        def assert_raises(dsn, error):
            for write in into("numbers"), parse_and_insert:
                with self.assertRaises(error):
                    pg_ckpt.load(dsn, self.key, batches(['{"n": 1}']), write, max_rejects=9)
                self.assert_nothing_loaded()

        async def on_asyncpg():
            engine = create_async_engine("postgresql+asyncpg://")
            try:
                write = lambda db, _: db.execute(text("INSERT INTO numbers VALUES (1)"))  # noqa: E731
                await aio.load(
                    "", self.key, batches([1]), write, max_rejects=9, session=async_sessionmaker(engine)
                )
            finally:
                await engine.dispose()

        assert_raises("user=stranger", psycopg.errors.InsufficientPrivilege)
        assert_raises("", psycopg.errors.CheckViolation)
        with self.assertRaisesRegex(IntegrityError, "no partition"):
            asyncio.run(on_asyncpg())
        self.db.execute(
            """
            DROP TABLE numbers; CREATE TABLE numbers (n bigint, id smallserial);
            SELECT setval('numbers_id_seq', 32767)
            """
        )
        assert_raises("", psycopg.errors.SequenceGeneratorLimitExceeded)

    def test_a_bug_or_an_outage_in_python(self):
        def disguised(db, records):
            try:
                raise ConnectionError
            except OSError:
                raise ValueError("no answer") from None

        for write, error in (disguised, ValueError), (lambda db, records: records.typo, AttributeError):
            with self.assertRaises(error):
                self.load(write, [1], max_rejects=9)
            self.assert_nothing_loaded()

    def test_a_write_that_ends_its_transaction(self):
        def write(db, records):
            db.execute("ROLLBACK; BEGIN")
            insert(db, records)

        for records in [1], [-1]:
            with self.assertRaisesRegex(psycopg.ProgrammingError, "committed or rolled back"):
                self.load(write, records, max_rejects=9)
            self.assert_nothing_loaded()

    def test_mistakes(self):
        for write, batch, words in (
            (into("numbers"), '{"n": 1}', "a list of records"),
            (into("numbers"), [{"n": 1}], "json.dumps"),
            (insert, (1, 2), "a batch that is a list"),
        ):
            with self.assertRaisesRegex(TypeError, words):
                self.load(write, batch, max_rejects=9)
        with self.assertRaises(psycopg.errors.UndefinedTable):
            self.load(into("missing"), ["{}"], max_rejects=9)
        self.assertRaisesRegex(ValueError, "max_rejects", self.load, insert, max_rejects=-1)
        self.assertRaisesRegex(ValueError, "on_conflict", into, "numbers", on_conflict="skip")
        self.assertRaisesRegex(TypeError, "load and consume", into("numbers"), self.db, [])
        self.assert_nothing_loaded()
