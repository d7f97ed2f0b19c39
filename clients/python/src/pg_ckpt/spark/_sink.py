"""The sink. The key's source is the query's id, and its cursor is the id of the next batch."""

import threading

from psycopg.sql import quote
from pyspark.sql import DataFrame

from .._database import Connection, cursor_of, guarded, report, require, rows
from .._errors import (
    AlreadyCommitted,
    LeaseEnded,
    OtherContent,
    OtherSource,
    PositionLost,
    PositionMoved,
    TimedOut,
    about,
)
from .._lease import unique_holder
from .._retry import log
from ._attempts import IDLE_LIMIT, Attempts
from ._plan import Plan, plan_of
from ._rows import Rows, with_rows
from ._table import Table

# The last call for each key of each database. Spark repeats a batch only in a new run, so within one run a
# second call has other rows, which the cursor would take for a retry.
_last_calls: dict[tuple[str, str], Plan] = {}
_last_calls_lock = threading.Lock()


class Sink:
    def __init__(self, dsn: str, key: str, table: str, merge: str | None) -> None:
        self.dsn, self.key, self.table, self.merge = dsn, key, table, merge
        self.token: int | None = None
        self.run_id = self.database = ""

    def __call__(self, batch: DataFrame, batch_id: int) -> None:
        plan, attempts = plan_of(batch, batch_id), Attempts(self.dsn, batch_id, self.report)
        try:
            if plan.run_id != self.run_id:
                self.token = None
                attempts.run(lambda db: self.start(db, batch, plan))
            self.note_call(plan)
            try:
                # Also for a batch that has committed: a stateful query writes its state only when it runs.
                with_rows(
                    batch, lambda found: attempts.run(lambda db: self.publish(attempts, db, found, plan))
                )
            except BaseException:
                del _last_calls[self.database, self.key]
                raise
        except Exception as error:
            self.report(error)
            raise

    def report(self, error: Exception) -> None:
        if self.token is not None:
            report(self.dsn, self.key, self.token, error=error)

    def start(self, db: Connection, batch: DataFrame, plan: Plan) -> None:
        """Takes the key over, and refuses a wrong table before any row is computed."""
        require(db)
        self.acquire(db, plan, force=True)
        Table(db, self.table, batch.schema, self.merge)
        identity = "SELECT system_identifier || current_database() FROM pg_catalog.pg_control_system()"
        [(self.database,)] = rows(db, identity)
        self.run_id = plan.run_id

    def note_call(self, plan: Plan) -> None:
        with _last_calls_lock:
            if _last_calls.get((self.database, self.key)) == plan:
                raise ValueError(
                    f"a sink with the key {self.key} was called twice for batch {plan.batch_id}, and the key "
                    "can record only one write for it: give each call its own key"
                )
            _last_calls[self.database, self.key] = plan

    def acquire(self, db: Connection, plan: Plan, force: bool) -> None:
        call = "ckpt.lease_acquire(%s, %s, %s, force => %s, timeout => %s)"
        # Longer than the ttl, after which the call ends the connection of a driver that has frozen.
        wait = 2 * IDLE_LIMIT
        try:
            with guarded(db, IDLE_LIMIT, call, self.key, unique_holder(), IDLE_LIMIT, force, wait) as token:
                if token is None:
                    raise about(self.key, TimedOut, f"another holder has the lease on {self.key}")
                rows(db, "SELECT ckpt.source_check(%s, %s, %s)", self.key, plan.query_id, token)
                # Spark never says when a query ends, so no lease is kept. The token is good until a takeover.
                rows(db, "SELECT ckpt.lease_release(%s, %s)", self.key, token)
        except OtherSource as error:
            key = quote(self.key)
            message = (
                f"the batches of {self.key} are from another query: its checkpoint directory was deleted, or "
                "two queries share the key, and this one needs its own. To start this key anew, run: BEGIN; "
                f"CALL ckpt.source_reset({key}, {quote(plan.query_id)}); CALL ckpt.cursor_rewind({key}, 0); "
                "/* delete the rows that the query will read again */ COMMIT;"
            )
            raise about(self.key, OtherSource, message) from error
        self.token = int(token)

    def publish(self, attempts: Attempts, db: Connection, batch: Rows, plan: Plan) -> None:
        try:
            self.commit(attempts, db, batch, plan)
        except LeaseEnded:
            self.acquire(db, plan, force=False)
            self.commit(attempts, db, batch, plan)

    def commit(self, attempts: Attempts, db: Connection, batch: Rows, plan: Plan) -> None:
        call = "ckpt.cursor_advance(%s, %s, %s, %s, %s, %s)"
        move = (self.key, plan.batch_id, plan.batch_id + 1, self.token, plan.digest, IDLE_LIMIT)
        try:
            with attempts.transaction(db, call, *move):
                Table(db, self.table, batch.schema, self.merge).write(batch)
        except (AlreadyCommitted, OtherContent, PositionMoved) as error:
            if attempts.writing:  # so it comes from the user's SQL
                raise
            cursor = cursor_of(db, self.key)
            if cursor == plan.batch_id:  # after a repair in between
                raise
            if cursor != plan.batch_id + 1 or isinstance(error, OtherContent):
                raise self.position_lost(cursor, plan.batch_id) from error
            log.info("batch %d of %s has committed, or an operator has skipped it", plan.batch_id, self.key)

    def position_lost(self, cursor: int, batch_id: int) -> Exception:
        key, found = quote(self.key), f"Spark is at batch {batch_id}, and {self.key} expects batch {cursor}"
        if cursor < batch_id:
            message = (
                f"{found}: the database was restored, or the query had another sink. If the table lacks "
                "the rows of the batches between, load them with a new checkpoint directory and a new key. "
                f"If it has them, run: CALL ckpt.cursor_skip({key}, {cursor}, {batch_id});"
            )
        else:
            message = (
                f"{found}: the checkpoint directory is an older copy, and plans its batches anew. To load "
                f"them again, run: BEGIN; CALL ckpt.cursor_rewind({key}, {batch_id}); "
                f"/* delete the rows from batch {batch_id} on */ COMMIT;"
            )
        return about(self.key, PositionLost, message)
