"""What the Debezium scenarios share: a second server as the source, and engines that read it."""

import atexit
import contextlib
import functools
import json
import re

from ckpt_test import connect, free_ports, value, wait_until
from example_case import ExampleCase
from jvm import short_lived
from psycopg.conninfo import conninfo_to_dict
from servers import other_server


def new_source(stack, port=None):
    port = port or free_ports(1)[0]
    # A session that sets synchronous_commit to on waits at its commit, for a standby that never comes.
    held = {"synchronous_standby_names": "absent", "synchronous_commit": "local"}
    server = other_server(listen_addresses="127.0.0.1", port=port, wal_level="logical", **held)
    source = stack.enter_context(server)
    with connect(source) as db:
        db.execute(
            """
            CREATE TABLE items (id bigint PRIMARY KEY, body text);
            CREATE TABLE ignored (id bigint PRIMARY KEY);
            CREATE PUBLICATION dbz_publication FOR ALL TABLES;
            CREATE ROLE reader LOGIN REPLICATION;
            GRANT SELECT ON items TO reader;
            """
        )
    return source


@functools.cache
def shared_source():
    with connect() as db:
        db.execute(
            """
            CREATE TABLE changes (number bigint GENERATED ALWAYS AS IDENTITY, key jsonb, value jsonb);
            CREATE ROLE loader LOGIN;
            GRANT INSERT, DELETE ON changes TO loader;
            GRANT CREATE ON SCHEMA public TO loader;
            CALL ckpt.grant_access('loader', 'write', 'debezium/');
            """
        )
    source = new_source(stack := contextlib.ExitStack())
    atexit.register(stack.close)
    return source


class DebeziumCase(ExampleCase):
    def setUp(self):
        super().setUp()
        self.conninfo = shared_source()
        self.source = self.enterContext(connect(self.conninfo))
        self.drop_slots()
        self.source.execute("TRUNCATE items, ignored")
        self.db.execute("TRUNCATE changes")
        self.name = self.id().partition(".")[2]
        self.key = f'debezium/["{self.name}",{{"server":"shop"}}]'

    def drop_slots(self):
        idle = "SELECT NOT EXISTS (SELECT FROM pg_replication_slots WHERE active)"
        wait_until(lambda: value(self.source, idle), "the slot's reader to be gone")
        self.source.execute("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots")

    def start(self, program, conninfo=None, **settings):
        properties = {
            "name": self.name,
            "topic.prefix": "shop",
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "plugin.name": "pgoutput",
            "database.hostname": "127.0.0.1",
            "database.port": conninfo_to_dict(conninfo or self.conninfo)["port"],
            "database.dbname": "postgres",
            "database.user": "reader",
            "table.include.list": "public.items",
            "converter.schemas.enable": False,
            "poll.interval.ms": 20,
            "offset.flush.interval.ms": 0,
            "offset.storage.ckpt.holder": "engine",
        }
        properties |= {name.replace("_", "."): setting for name, setting in settings.items()}
        return self.spawn(short_lived(program, json.dumps(properties)))

    def stop(self, engine):
        engine.terminate()
        self.assert_exits(engine, 0)

    def until_streaming(self, engine):
        query = "SELECT count(*) FROM pg_stat_replication WHERE state IN ('catchup', 'streaming')"
        engine.until(lambda: value(self.source, query), "the stream")

    def insert(self, first, last):
        self.source.execute("INSERT INTO items SELECT generate_series(%s::int, %s::int)", (first, last))
        return [("c", number) for number in range(first, last + 1)]

    def copy(self, first, last):
        """The rows of a page share one LSN, and the first of them share it with the BEGIN."""
        with self.source.cursor().copy("COPY items (id) FROM STDIN") as stream:
            for number in range(first, last + 1):
                stream.write_row((number,))
        return [("c", number) for number in range(first, last + 1)]

    @contextlib.contextmanager
    def refusing(self, number):
        self.db.execute(f"ALTER TABLE changes ADD CONSTRAINT poison CHECK (key ->> 'id' <> '{number}')")
        try:
            yield
        finally:
            self.db.execute("ALTER TABLE changes DROP CONSTRAINT poison")

    def loaded(self):
        """Each event as its operation and its row's id. A tombstone has no operation."""
        query = "SELECT value ->> 'op', (key ->> 'id')::bigint FROM changes ORDER BY number"
        return self.db.execute(query).fetchall()

    def count(self):
        return value(self.db, "SELECT count(*) FROM changes")

    def assert_loads(self, engine, expected):
        engine.until(lambda: self.loaded()[-1:] == expected[-1:], "the last change")
        self.assertEqual(self.loaded(), expected)

    def offset(self):
        return value(self.db, "SELECT data FROM ckpt.bookmarks WHERE key = %s", self.key)

    def status(self, column):
        return value(self.db, f"SELECT {column} FROM ckpt.status WHERE key = %s", self.key)

    def last_words(self, engine):
        self.assert_exits(engine, 1)
        return engine.log().splitlines()[-1]

    def repair_named_by(self, engine):
        repair = re.search(r"PositionLost: .* run: (.*;)$", self.last_words(engine))[1]
        return repair.replace("/* empty your tables */", "TRUNCATE changes;")
