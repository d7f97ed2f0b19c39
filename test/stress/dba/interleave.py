"""Runs every catalog call against every maintenance command on each table that the call locks.

There are two orders. In the first, the command has taken its first lock when the call starts. In the second,
the call is held half way, the command queues, and the call is let go. Each step waits until the server shows
the one before it as blocked or finished, so no case depends on timing.
"""

import re
import select
import sys
from collections import Counter
from typing import NamedTuple

import ckpt_test
from psycopg import pq

TABLES = """
    SELECT indrelid::regclass::text, array_agg(indexrelid::regclass::text ORDER BY indexrelid),
           min(attname::text)
    FROM pg_index JOIN pg_class ON oid = indrelid JOIN pg_attribute ON attrelid = oid AND attnum = 1
    WHERE relnamespace = 'ckpt'::regnamespace GROUP BY 1 ORDER BY 1"""
LOCKS = "SELECT relation::regclass::text, mode FROM pg_locks WHERE pid = %s AND granted AND relation > 0"
# This takes no lock on the tables.
ROWS_WRITTEN = """
    SELECT relname, pg_stat_get_xact_tuples_inserted(oid), pg_stat_get_xact_tuples_updated(oid),
           pg_stat_get_xact_tuples_deleted(oid)
    FROM pg_class WHERE relnamespace = 'ckpt'::regnamespace AND relkind = 'r'"""
CHECK_INDEXES = "SELECT bt_index_check(indexrelid, true) FROM pg_index WHERE indrelid = %s::regclass"
HOLD_KEYS = "UPDATE ckpt.key_data SET chain_length = chain_length"
# These keep to the statement's snapshot, so they ask for a retry if a rewrite has hidden its rows.
SNAPSHOT_READ = re.compile(r"ckpt[.](cursor|watermark|bookmark)_get")

monitor = ckpt_test.connect()


class Table(NamedTuple):
    name: str
    indexes: list
    column: str


class Command(NamedTuple):
    statement: str
    first_lock: str = ""  # takes what the command takes first; none for a command that cannot be in a block
    undo: str = ""


def commands_on(table):
    name = table.name
    share, exclusive = f"LOCK {name} IN SHARE MODE", f"LOCK {name}"
    yield Command(f"REINDEX TABLE {name}", share)
    for index in table.indexes:
        yield Command(f"REINDEX INDEX {index}", share)
    for count in range(1, len(table.indexes)):
        yield Command(f"REINDEX TABLE {name}", ";".join(f"REINDEX INDEX {i}" for i in table.indexes[:count]))
    yield Command(f"REINDEX TABLE CONCURRENTLY {name}")
    yield Command(f"CREATE INDEX extra ON {name} ({table.column})", share, "DROP INDEX ckpt.extra")
    yield Command(f"CREATE INDEX CONCURRENTLY extra ON {name} ({table.column})", "", "DROP INDEX ckpt.extra")
    yield Command(f"CLUSTER {name} USING {table.indexes[0].removeprefix('ckpt.')}", exclusive)
    # A volatile default rewrites the table, which then looks empty to a snapshot from before.
    yield Command(
        f"ALTER TABLE {name} ADD extra float8 DEFAULT random()", exclusive, f"ALTER TABLE {name} DROP extra"
    )


class Session:
    def __init__(self):
        self.connection = ckpt_test.connect(prepare_threshold=None)
        self.raw, self.pid = self.connection.pgconn, self.connection.info.backend_pid
        self.run = self.connection.execute

    def start(self, statement):
        """Returns once the statement has ended or waits for a lock: true if it waits."""
        self.raw.send_query(statement.encode())
        while self.raw.consume_input() or self.raw.is_busy():
            if select.select([self.raw.socket], [], [], 0.001)[0]:
                continue
            if ckpt_test.value(monitor, "SELECT pg_blocking_pids(%s) <> '{}'", self.pid):
                return True
        return False

    def finish(self):
        """The error's text or None, and the rows."""
        [result] = iter(self.raw.get_result, None)
        if result.status == pq.ExecStatus.FATAL_ERROR:
            return result.error_message.decode(), None
        return None, sorted(
            repr([result.get_value(row, column) for column in range(result.nfields)])
            for row in range(result.ntuples)
        )


class Caller(Session):
    """Makes each call in a transaction that it rolls back, so that all cases start from the same rows."""

    def rows_written(self):
        rows = self.run(ROWS_WRITTEN, prepare=True)
        return Counter({(name, how): n for name, *counts in rows for how, n in zip("iud", counts)})

    def begin(self, statement):
        self.run("BEGIN")
        self.written_before = self.rows_written()
        return self.start(statement)

    def outcome(self):
        error, rows = self.finish()
        return error, rows, None if error else self.rows_written() - self.written_before

    def locks(self):
        return set(monitor.execute(LOCKS, [self.pid]))

    def roll_back(self):
        self.raw.exec_(b"ROLLBACK")


caller, administrator, holder = Caller(), Session(), Session()


class Call:
    def __init__(self, statement, tables):
        self.statement = statement
        runs = []
        for _ in range(2):
            caller.begin(statement)
            runs.append(caller.outcome())
            locked = {relation for relation, _ in caller.locks()}
            caller.roll_back()
        self.tables = [table for table in tables if table.name in locked]
        error, self.rows, self.written = runs[0]
        assert not error, error
        # A token or a time differs from run to run.
        self.repeats = runs[1][1] == self.rows

    def fault_in(self, outcome):
        error, rows, written = outcome
        if error and "was rewritten after the snapshot" in error and SNAPSHOT_READ.search(self.statement):
            return None
        if error:
            return f"the call failed: {error}"
        if rows != self.rows if self.repeats else len(rows) != len(self.rows):
            return f"the call gave {rows}, and alone {self.rows}"
        return written != self.written and f"the call wrote {written}, and alone {self.written}"


def end_case(command, error):
    if command.undo and not error:
        administrator.run(command.undo)
    return error and f"the command failed: {error}"


def command_first(call, table, command):
    administrator.run(f"BEGIN; {command.first_lock}")
    blocked = caller.begin(call.statement)
    if blocked:
        administrator.start(command.statement)
        error, _ = administrator.finish()
        administrator.run("COMMIT")
    outcome = call_error, _, _ = caller.outcome()
    fault = call.fault_in(outcome)
    if blocked and not call_error and not fault:
        caller.run(CHECK_INDEXES, [table.name])
    caller.roll_back()
    if not blocked:
        administrator.run("ROLLBACK")
        return fault
    return end_case(command, error) or fault


def call_first(call, hold, command):
    holder.run(f"BEGIN; {hold}")
    assert caller.begin(call.statement), f"{hold} no longer holds {call.statement}"
    administrator.start(command.statement)
    holder.run("ROLLBACK")
    fault = call.fault_in(caller.outcome())
    caller.roll_back()
    return end_case(command, administrator.finish()[0]) or fault


def stops_of(call):
    """Each different set of locks on a table with which the call can be held, and how to hold it there."""
    holds = [HOLD_KEYS]
    for table in call.tables:
        # Moving an index to where it is locks it, and not its table.
        holds += [f"LOCK {table.name}", f"LOCK {table.name} IN SHARE MODE"]
        holds += [f"ALTER INDEX {index} SET TABLESPACE pg_default" for index in table.indexes]
    stops = {}
    for hold in holds:
        holder.run(f"BEGIN; {hold}")
        locks = caller.locks() if caller.begin(call.statement) else set()
        holder.run("ROLLBACK")
        caller.finish()
        caller.roll_back()
        for table in call.tables:
            if held := frozenset(lock for lock in locks if lock[0] in (table.name, *table.indexes)):
                stops.setdefault(held, (table, hold))
    return stops.values()


def cases_of(call):
    for table in call.tables:
        for command in commands_on(table):
            if command.first_lock:
                order = f"{command.first_lock}; then the call; then {command.statement}"
                yield table, order, command_first(call, table, command)
    for table, hold in stops_of(call):
        for command in {command.statement: command for command in commands_on(table)}.values():
            order = f"the call, held by {hold}; then {command.statement}"
            yield table, order, call_first(call, hold, command)


def main():
    tables = [Table(*row) for row in monitor.execute(TABLES)]
    statements = [statement for (statement,) in monitor.execute("SELECT statement FROM catalog_calls")]
    cases, faults = Counter(), 0
    for statement in statements:
        for table, order, fault in cases_of(Call(statement, tables)):
            cases[table.name] += 1
            if fault:
                faults += 1
                print(f"{statement}\n  {order}\n  {fault}")
    untested = [table.name for table in tables if not cases[table.name]]
    print(f"{len(statements)} calls, {cases.total()} cases, {faults} faults; tables with no case: {untested}")
    return cases and not faults and not untested


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
