"""Leases and loads on SQLAlchemy, with psycopg and asyncpg, and the column type."""

import asyncio

import pg_ckpt
import psycopg
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from core_case import CoreCase, count_to
from pg_ckpt import aio
from pg_ckpt.sqlalchemy import Kind
from sqlalchemy import Column, MetaData, Table, create_engine, select, text
from sqlalchemy.exc import IntegrityError
from sqlalchemy.ext.asyncio import AsyncSession, async_sessionmaker, create_async_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, scoped_session, sessionmaker


class Base(DeclarativeBase):
    pass


class Number(Base):
    __tablename__ = "numbers"
    n: Mapped[int] = mapped_column(primary_key=True)


class Blocking(CoreCase):
    def setUp(self):
        super().setUp()
        self.engine = create_engine("postgresql+psycopg://")
        self.addCleanup(self.engine.dispose)
        self.lease = self.enterContext(pg_ckpt.Lease("", self.key))
        self.session = self.enterContext(Session(self.engine))

    def test_objects_commit_with_the_cursor_or_not_at_all(self):
        self.db.execute("ALTER TABLE numbers ADD CHECK (n < 9)")
        with self.assertRaises(IntegrityError), self.lease.advance(self.session, 0, 1):
            self.session.add(Number(n=9))
        for n, db in enumerate((self.session, scoped_session(sessionmaker(self.engine)))):
            with self.lease.advance(db, self.lease.cursor(db), n + 1, digest=b"\\%"):
                db.add(Number(n=n))
        with self.engine.connect() as db, self.lease.advance(db, self.lease.cursor(db), 2**64 - 1):
            db.execute(text("INSERT INTO numbers VALUES (2)"))
        self.assertEqual((self.numbers(), self.status("checkpoint_id")), ([0, 1, 2], 2**64 - 1))

    def test_errors_are_ckpts_own(self):
        with self.assertRaises(pg_ckpt.PositionMoved) as caught, self.lease.advance(self.session, 1, 2):
            self.fail("the block ran")
        self.assertEqual(caught.exception.key, self.key)
        with self.assertRaises(pg_ckpt.NoProgress), self.lease.transaction(self.session):
            self.session.add(Number(n=1))
        self.assertEqual(self.lease.cursor(self.session), 0)

    def test_what_would_part_the_rows_from_the_cursor(self):
        connection = self.enterContext(self.engine.connect())
        for db in self.session, connection:
            for ending in db.commit, db.rollback, lambda: db.execute(text("ROLLBACK")):
                with self.assertRaisesRegex(psycopg.ProgrammingError, "committed or rolled back"):
                    with self.lease.advance(db, 0, 1):
                        ending()
        with Session(self.engine.execution_options(isolation_level="AUTOCOMMIT")) as db:
            with self.assertRaisesRegex(psycopg.ProgrammingError, "AUTOCOMMIT"), self.lease.advance(db, 0, 1):
                self.fail("the block ran")
        self.session.add(Number(n=1))
        with self.assertRaisesRegex(psycopg.ProgrammingError, "already in a transaction"):
            with self.lease.advance(self.session, 0, 1):
                self.fail("the block ran")
        self.assertIsNone(self.status("checkpoint_id"))

    def test_the_pool_loses_a_connection_that_got_class_57(self):
        with self.assertRaisesRegex(Exception, "outdated"), self.lease.advance(self.session, 0, 1):
            backend = self.session.scalar(text("SELECT pg_backend_pid()"))
            self.session.execute(text("DO $$ BEGIN RAISE 'outdated' USING ERRCODE = '57000'; END $$"))
        self.assertNotEqual(self.session.scalar(text("SELECT pg_backend_pid()")), backend)

    def test_kinds_act_as_jsonb_and_alembic_leaves_them_alone(self):
        self.db.execute(
            """
            CREATE SCHEMA "Team";
            CALL ckpt.kind_create('public.plain', '{"type": "object"}');
            CALL ckpt.kind_create('public.other', '{"type": "object"}');
            CALL ckpt.kind_create('"Team".nested', '{"type": "object"}');
            """
        )

        def documents(*names):
            return Table("documents", MetaData(), *(Column(f"c{n}", Kind(k)) for n, k in enumerate(names)))

        def changes(table):
            options = {"include_name": lambda name, kind, _: kind != "table" or name == "documents"}
            return compare_metadata(MigrationContext.configure(db, opts=options), table.metadata)

        names = "plain", "public.plain", '"Team".nested'
        table, db = documents(*names), self.enterContext(self.engine.connect())
        table.create(db)
        db.execute(table.insert(), [{"c0": {"a": [n]}, "c1": None} for n in range(2)])
        reflected = Table("documents", MetaData(), autoload_with=db)
        self.assertEqual([c.type.name for c in reflected.c], [names[1], *names[1:]])
        for t in table, reflected:
            query = select(t.c.c0).where(t.c.c0.contains({"a": [1]}), t.c.c0["a"][0].astext == "1")
            self.assertEqual(db.scalars(query.where(t.c.c0.has_key("a"))).all(), [{"a": [1]}])
        self.assertEqual(changes(table), [])
        [[change]] = changes(documents("other", *names[1:]))
        self.assertEqual(change[0], "modify_type")


class Asyncpg(CoreCase):
    driver = "asyncpg"

    def run_with_engine(self, work):
        async def main():
            engine = create_async_engine(f"postgresql+{self.driver}://")
            try:
                await work(engine)
            finally:
                await engine.dispose()

        asyncio.run(main())

    def test_lease(self):
        async def work(engine):
            async with aio.Lease("", self.key) as lease, AsyncSession(engine) as db:
                async with lease.advance(db, await lease.cursor(db), 2**64 - 1, digest=b"digest"):
                    db.add(Number(n=1))
                async with engine.connect() as connection:
                    async with lease.advance_watermark(connection, None, 0.5):
                        await connection.execute(text("INSERT INTO numbers VALUES (2)"))
                self.assertEqual(await lease.watermark(db), 0.5)
                with self.assertRaises(pg_ckpt.PositionMoved) as caught:
                    async with lease.advance(db, 1, 2):
                        self.fail("the block ran")
                self.assertEqual((caught.exception.key, caught.exception.sqlstate), (self.key, "KP002"))
                with self.assertRaises(pg_ckpt.NoProgress):
                    async with lease.transaction(db):
                        db.add(Number(n=3))

        self.run_with_engine(work)
        self.assertEqual(self.numbers(), [1, 2])

    def test_load_rides_through_a_killed_backend(self):
        faults = ["SELECT pg_terminate_backend(pg_backend_pid())"]

        async def write(db, numbers):
            db.add_all(Number(n=n) for n in numbers)
            if 2 in numbers and faults:
                await db.execute(text(faults.pop()))

        with self.assertLogs("pg_ckpt", "WARNING"):
            self.run_with_engine(
                lambda engine: aio.load("", self.key, count_to(6), write, session=async_sessionmaker(engine))
            )
        self.assertEqual((self.numbers(), self.status("lag")), (list(range(6)), 0))


class AsyncPsycopg(Asyncpg):
    driver = "psycopg"
