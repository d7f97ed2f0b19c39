"""A client that maintains ckpt's private tables as a DBA would any others, while the workers use them."""

import itertools
import logging
import os
import sys
import time
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

import ckpt_test
import psycopg
from client import SESSION_ENDED
from committer import PASSING_STATES
from extras import (
    COLUMNS,
    EXTRA_COLUMNS,
    EXTRA_INDEXES,
    INDEXES,
    PLACES_FOR_AN_INDEX,
    faults_in_extras,
    searches,
)
from server import start_logged

REPACK_GATE = Path(__file__).parent.parent / "dba/repack_gate.sql"
REPACK_IDS = Path(__file__).parent / "repack_ids.sql"
# pg_repack keeps a transaction open on one connection while it works on another, and limits its own waits.
REPACK_OPTIONS = "PGOPTIONS=-c idle_in_transaction_session_timeout=0 -c lock_timeout=0"

TABLES = """
    SELECT oid::regclass::text, pg_relation_filenode(oid), pg_relation_size(oid) > 0 FROM pg_class
    WHERE relnamespace = 'ckpt'::regnamespace AND relkind = 'r' ORDER BY 1"""
FULL_BTREES = """
    SELECT relname FROM pg_index JOIN pg_class ON oid = indexrelid
    WHERE indrelid = %s::regclass AND indpred IS NULL
      AND relam = (SELECT oid FROM pg_am WHERE amname = 'btree')
    ORDER BY 1"""
INVALID_INDEXES = "SELECT indexrelid::regclass::text FROM pg_index WHERE NOT indisvalid"
REPACK_TRIGGERS = "SELECT tgrelid::regclass::text FROM pg_trigger WHERE tgname = 'repack_trigger'"
REPACK_BACKENDS = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pg_repack'"

# Those have a guard, a column of a kind, and the primary key that CONCURRENTLY needs.
INGESTED_TABLES = (
    "SELECT inhrelid::regclass::text FROM pg_inherits WHERE inhparent = 'ingested'::regclass ORDER BY 1"
)


def has_builtin_repack(address):
    with ckpt_test.connect_when_ready(address) as connection:
        return connection.info.server_version >= 190000


def install_repack(address):
    """False if this PostgreSQL has no pg_repack."""
    with ckpt_test.connect_when_ready(address) as connection:
        if not ckpt_test.value(
            connection, "SELECT true FROM pg_available_extensions WHERE name = 'pg_repack'"
        ):
            return False
        connection.execute("CREATE EXTENSION pg_repack")
        connection.execute(REPACK_GATE.read_text())
        connection.execute(REPACK_IDS.read_text())
        return True


class Administrator:
    """Goes through ACTIONS in rounds. An action that has not succeeded is tried again, in calm.

    On a slow machine, a long action would otherwise hardly ever fit between two faults of the server.
    """

    def __init__(self, address, history, random, actions, stopping):
        self.address, self.history, self.random = address, history, random
        self.actions, self.stopping = actions, stopping
        # psycopg warns of each rollback that a crash has cut short.
        logging.getLogger("psycopg").setLevel(logging.ERROR)
        self.connection = None
        self.numbers = itertools.count()

    def run(self, statement, *parameters):
        return self.connection.execute(statement, parameters or None)

    def column(self, query, *parameters):
        return [row[0] for row in self.run(query, *parameters)]

    def connect(self):
        """A new connection also opens the gates that the old one held."""
        if self.connection:
            self.connection.close()
        self.connection = ckpt_test.connect_when_ready(
            self.address,
            application_name="administrator",
            prepare_threshold=None,
            options="-c lock_timeout=1s",
        )

    def serve(self, parent):
        tried = set()
        while True:
            counts = self.history.tally()
            fewest = min(counts[action] for action in self.actions)
            due = [action for action in self.actions if counts[action] == fewest]
            for action in self.random.sample(due, len(due)):
                if self.stopping.is_set() or os.getppid() != parent:
                    return
                with self.calm() if (action, fewest) in tried else nullcontext():
                    self.attempt(action)
                tried.add((action, fewest))

    @contextmanager
    def calm(self):
        self.history.record("calm_begins")
        yield
        self.history.record("calm_ends")

    def attempt(self, action):
        try:
            self.connect()
            self.clean_up()
            self.run("CALL take_note()")
            self.tables = [table for table, _, has_rows in self.run(TABLES) if has_rows]
            if ACTIONS[action](self, self.random.choice(self.tables)) is not False:
                self.let_workers_commit()
                # Now, because a later action may rebuild or drop what this one has damaged.
                for anomaly, example in faults_in_extras(self.connection):
                    print(f"  after {action}: {anomaly} in {example}", file=sys.stderr)
                    self.history.record(f"?{anomaly}")
                self.history.record(action)
        except psycopg.Error as error:
            if error.sqlstate and not error.sqlstate.startswith(SESSION_ENDED + PASSING_STATES):
                print(f"  in {action}: {error}", file=sys.stderr)
                self.history.record(f"!{error.sqlstate}")
            elif not error.sqlstate and not isinstance(error, psycopg.OperationalError):
                raise

    def let_workers_commit(self):
        """With a limit, because in a control the workers may have nothing left that they can commit."""
        goal, limit = self.history.tally()["ack"] + 30, time.monotonic() + 1
        while self.history.tally()["ack"] < goal and time.monotonic() < limit:
            time.sleep(0.005)

    def clean_up(self):
        """Removes what an interrupted command has left behind."""
        for index in self.column(INVALID_INDEXES):
            self.run(f"DROP INDEX {index}")
            self.history.record("dropped_invalid")
        if ckpt_test.value(self.connection, "SELECT to_regnamespace('repack') IS NULL"):
            return
        ckpt_test.wait_until(lambda: not self.column(REPACK_BACKENDS)[0], "pg_repack's backends to end")
        # The trigger goes first. A writer locks its table and then the log, and DROP EXTENSION the other way.
        for table in self.column(REPACK_TRIGGERS):
            self.run(f"DROP TRIGGER repack_trigger ON {table}")
            self.history.record("dropped_trigger")
        if self.column(
            "SELECT oid FROM pg_class WHERE relnamespace = 'repack'::regnamespace AND relkind = 'r'"
        ):
            self.run("DROP EXTENSION pg_repack CASCADE; CREATE EXTENSION pg_repack")

    def repack(self, tables, options, after_copy):
        """Stops pg_repack after each copy, for after_copy. True if it has replaced all the tables."""
        before = {table: file for table, file, _ in self.run(TABLES) if table in tables}
        self.run("SELECT pg_advisory_lock(t::oid::bigint) FROM unnest(%s::regclass[]) AS t", list(before))
        info = self.connection.info
        server = ("-h", info.host, "-p", str(info.port), "-U", info.user, "-d", info.dbname)
        process = start_logged(
            "repack", "env", REPACK_OPTIONS, "pg_repack", "--no-kill-backend", *server, *options
        )
        try:
            while process.poll() is None:
                time.sleep(0.005)
                for table in self.column("SELECT copied::text FROM held_repack"):
                    after_copy()
                    self.run("SELECT pg_advisory_unlock(%s::regclass::oid::bigint)", table)
        finally:
            # It goes down with the server, as on one machine. Else it would reconnect and clean up itself.
            process.kill()
            process.wait()
        # pg_repack also exits with 0 when it has given up on a table.
        return process.returncode == 0 and all(
            before.get(table) != file for table, file, _ in self.run(TABLES)
        )

    def write_beside_repack(self):
        self.run("CALL take_note()")
        self.let_workers_commit()

    def repack_database(self, _):
        return self.repack(self.column(TABLES), [], self.write_beside_repack)

    def repack_table(self, table):
        return self.repack([table], ["--table", table], self.write_beside_repack)

    def repack_into_crash(self, table):
        crashes = None

        def ask_for_crash():
            nonlocal crashes
            crashes = self.history.tally()["crash"]
            self.history.record("crash_wanted")
            while not self.stopping.wait(0.02):
                self.run("SELECT")

        try:
            self.repack([table], ["--table", table], ask_for_crash)
        except psycopg.OperationalError:
            self.connect()
        if crashes in (None, self.history.tally()["crash"]) or not self.column(REPACK_TRIGGERS):
            return False
        self.let_workers_commit()
        self.clean_up()
        return True

    def any_btree(self, table):
        return self.random.choice(self.column(FULL_BTREES, table))

    def reindex(self, table, what, how):
        name = {"table": table, "index": f"ckpt.{self.any_btree(table)}", "schema": "ckpt"}[what]
        self.run(f"REINDEX {what} {how} {name}")

    def cluster(self, table):
        self.run(f"CLUSTER {table} USING {self.any_btree(table)}")

    def vacuum_full(self, table):
        self.run(f"VACUUM FULL {table}")

    def builtin_repack(self, _, how, what):
        tables = {"keys": ["ckpt.key_data"], "schema": self.tables, "guarded": self.column(INGESTED_TABLES)}
        for table in tables[what]:
            self.run(f"REPACK {how} {table}")

    def new_name(self, kind):
        return f"extra_{next(self.numbers)}_{kind}"

    def concurrently_or_not(self):
        return self.random.choice(("", "CONCURRENTLY"))

    def add_index(self, _, kind):
        while not (places := self.run(PLACES_FOR_AN_INDEX, self.tables).fetchall()):
            self.drop_indexes(None)
        table, column, primary_key = self.random.choice(places)
        name = self.new_name(kind)
        definition = INDEXES[kind].format(
            name=f"{self.concurrently_or_not()} {name}",
            table=table,
            time=column,
            primary_key_reversed=primary_key,
        )
        self.run(f"CREATE {definition}")
        self.let_workers_commit()
        return (name, None) not in list(searches(self.connection))

    def about_half(self, things):
        return self.random.sample(things, (len(things) + 1) // 2)

    def drop_indexes(self, _):
        indexes = self.column(EXTRA_INDEXES)
        for index in self.about_half(indexes):
            self.run(f"DROP INDEX {self.concurrently_or_not()} {index}")
        return bool(indexes)

    def add_column(self, table, kind):
        self.run(f"ALTER TABLE {table} ADD {self.new_name(kind)} {COLUMNS[kind]}")

    def drop_columns(self, _):
        columns = self.run(EXTRA_COLUMNS).fetchall()
        for table, column, _ in self.about_half(columns):
            self.run(f"ALTER TABLE {table} DROP {column}")
        return bool(columns)


# Each takes the administrator and a table with rows, and returns False if it has not succeeded.
ACTIONS = {
    "repack_database": Administrator.repack_database,
    "repack_table": Administrator.repack_table,
    "repack_into_crash": Administrator.repack_into_crash,
    **{
        f"reindex_{what}_{how}".strip("_"): partial(Administrator.reindex, what=what, how=how)
        for what in ("table", "index", "schema")
        for how in ("", "concurrently")
    },
    **{
        f"builtin_repack_{what}{suffix}": partial(Administrator.builtin_repack, how=how, what=what)
        for what in ("keys", "schema", "guarded")
        for suffix, how in (("", ""), ("_concurrently", "(CONCURRENTLY)"))
    },
    "cluster": Administrator.cluster,
    "vacuum_full": Administrator.vacuum_full,
    **{f"add_{kind}_index": partial(Administrator.add_index, kind=kind) for kind in INDEXES},
    "drop_indexes": Administrator.drop_indexes,
    **{f"add_{kind}_column": partial(Administrator.add_column, kind=kind) for kind in COLUMNS},
    "drop_columns": Administrator.drop_columns,
}
