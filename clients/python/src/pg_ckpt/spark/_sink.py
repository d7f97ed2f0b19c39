"""The driver's side. The key's source is the query's id, and its cursor is the id of the next batch."""

from contextlib import suppress
from datetime import timedelta

import psycopg
from psycopg.sql import quote
from pyspark.sql import DataFrame

from .._database import Connection, connect, cursor_of, guarded, require, rows
from .._errors import Fenced, OtherSource, PositionLost, about
from .._lease import unique_holder
from .._retry import Backoff, log
from ._executor import copy_rows
from ._staging import Staging

# How long a driver that freezes in its transaction holds up the next one.
_IDLE_LIMIT = timedelta(seconds=30)


def query_id_of(batch: DataFrame) -> str:
    """It is kept in the checkpoint directory, so a new directory has a new id."""
    query_id = batch.sparkSession.sparkContext.getLocalProperty("sql.streaming.queryId")
    if not query_id:
        raise ValueError("the sink works only inside foreachBatch, where the query has an id")
    return query_id


class Sink:
    def __init__(self, dsn: str, key: str, table: str, merge: str | None, staging_schema: str | None) -> None:
        self.dsn, self.key, self.table, self.merge, self.staging_schema = (
            dsn,
            key,
            table,
            merge,
            staging_schema,
        )
        self.token: int | None = None

    def __call__(self, batch: DataFrame, batch_id: int) -> None:
        query_id = query_id_of(batch)
        try:
            staging = Backoff().retry(lambda: self.begin(batch, batch_id, query_id))
            if staging is None:
                log.info("batch %d of %s has already committed", batch_id, self.key)
                # A stateful query writes its state only when the batch runs.
                batch.write.format("noop").mode("overwrite").save()
                return
            try:
                attempts = copy_rows(batch, self.dsn, staging.copy_statement())
                Backoff().retry(lambda: self.publish(staging, attempts, batch_id))
            finally:
                with suppress(psycopg.Error), connect(self.dsn) as db:
                    staging.drop_finished(db)
        except Fenced:
            self.token = None  # for a query that is started again in this process
            raise
        except OtherSource as error:
            key = quote(self.key)
            message = (
                f"the batches of {self.key} are from another query: its checkpoint directory was deleted, or "
                "two queries share the key, and this one needs its own. To start this key anew, delete the "
                "rows that the query will read again, and run: BEGIN; "
                f"CALL ckpt.source_reset({key}, {quote(query_id)}); "
                f"CALL ckpt.cursor_rewind({key}, 0); COMMIT;"
            )
            raise about(self.key, OtherSource, message) from error

    def begin(self, batch: DataFrame, batch_id: int, query_id: str) -> Staging | None:
        """An empty staging table, or None for a batch that has committed."""
        with connect(self.dsn) as db:
            token = self.token = self.take_key(db, query_id)
            if self.is_done(db, batch_id):
                return None
            staging = Staging(db, self.key, token, self.table, batch.schema, self.staging_schema)
            staging.create(db, every_column_has_a_place=self.merge is None)
            return staging

    def take_key(self, db: Connection, query_id: str) -> int:
        if self.token is None:
            require(db)
        call = "coalesce(%s::numeric, ckpt.lease_acquire(%s, %s, %s, force => true, timeout => %s))"
        with guarded(
            db, _IDLE_LIMIT, call, self.token, self.key, unique_holder(), _IDLE_LIMIT, _IDLE_LIMIT
        ) as token:
            rows(db, "SELECT ckpt.source_check(%s, %s, %s)", self.key, query_id, token)
            # Spark never says when a query ends, so no lease is kept. The token is good until a takeover.
            rows(db, "SELECT ckpt.lease_release(%s, %s)", self.key, token)
        return int(token)

    def is_done(self, db: Connection, batch_id: int) -> bool:
        """Raises unless the batch is the next or the last one."""
        cursor = cursor_of(db, self.key)
        if cursor in (batch_id, batch_id + 1):
            return cursor > batch_id
        key, found = quote(self.key), f"Spark is at batch {batch_id}, and {self.key} expects batch {cursor}"
        if cursor < batch_id:
            message = (
                f"{found}: the database was restored, or the query had another sink. If the table lacks "
                "the rows of the batches between, load them with a new checkpoint directory and a new key. "
                f"If it has them, run: CALL ckpt.cursor_skip({key}, {cursor}, {batch_id});"
            )
        else:
            message = (
                f"{found}: the checkpoint directory is an older copy, and can plan batches differently. "
                f"Delete the rows from this batch on, and run: CALL ckpt.cursor_rewind({key}, {batch_id});"
            )
        raise about(self.key, PositionLost, message)

    def publish(self, staging: Staging, attempts: dict[int, int], batch_id: int) -> None:
        move = (self.key, batch_id, batch_id + 1, self.token, _IDLE_LIMIT)
        with connect(self.dsn) as db:
            rows(db, "SELECT ckpt.fence_check(%s, %s)", self.key, self.token)
            # The reply to an earlier COMMIT may have been lost, or an operator may have skipped the batch.
            if self.is_done(db, batch_id):
                return
            with guarded(db, _IDLE_LIMIT, "ckpt.cursor_advance(%s, %s, %s, %s, timeout => %s)", *move):
                # Spark will never run this batch again, so the commit has to be durable.
                db.execute(
                    "SELECT set_config('synchronous_commit', 'on', true) "
                    "WHERE current_setting('synchronous_commit') <> 'remote_apply'"
                )
                staging.publish(db, attempts, self.merge)
