"""Writes a batch inside its transaction, and sets its bad records aside."""

import sys
from collections.abc import Callable
from typing import Any

import psycopg

from ._database import check_written, text_of
from ._into import Into, records_of, writing_key
from ._links import Link
from ._records import kept_form, origins_of
from ._retry import explain, log, state_of
from ._runtimes import Runtime

_LONGEST_MESSAGE = 2000

# The message may have characters that the database's encoding lacks.
_REJECT = """
    SELECT ckpt.reject_put(%s, %s, decode(%s, 'hex'), %s, CASE getdatabaseencoding()
        WHEN 'UTF8' THEN convert_from(message, 'UTF8') ELSE encode(message, 'escape') END)::text
    FROM decode(%s, 'hex') AS message
"""


def is_fault_of_setup(error: BaseException) -> bool:
    """A missing right, table or partition, or a used-up sequence."""
    cause = getattr(error, "orig", None) or error
    if diagnostics := getattr(cause, "diag", None):
        function = diagnostics.source_function
    else:  # asyncpg's, which SQLAlchemy wraps twice
        function = getattr(cause.__cause__, "server_source_function", None)
    return function == "ExecFindPartition" or state_of(error).startswith(("42", "2200H"))


def _bad_state(error: BaseException, outer: BaseException | None) -> str | None:
    """The SQLSTATE of an error that says that a record is bad. outer was being handled before the write."""
    if is_fault_of_setup(error):
        return None
    if (state := state_of(error)) != "XX000":
        return state if state.startswith(("22", "23")) else None
    if not isinstance(getattr(error, "orig", None) or error, ValueError | psycopg.DataError):
        return None
    # An outage stays one, whatever it is raised as.
    seen: list[BaseException | None] = [None, outer]
    cause: BaseException | None = error
    while cause and cause not in seen:
        if isinstance(cause, OSError) or is_fault_of_setup(cause):
            return None
        if not state_of(cause).startswith(("22", "23", "XX000")):
            return None
        seen.append(cause)
        cause = cause.__cause__ or cause.__context__
    return "22000"


class Writer:
    """key is what the rejects are kept under."""

    def __init__(
        self, runtime: Runtime, write: Callable[[Any, Any], object], key: str, max_rejects: int
    ) -> None:
        if not isinstance(max_rejects, int) or not 0 <= max_rejects < 2**63:
            raise ValueError(f"max_rejects must be a whole number of 0 or more, and is {max_rejects!r}")
        self._runtime, self._write, self._key, self._max_rejects = runtime, write, key, max_rejects
        self.over_limit: Exception | None = None  # the error of the last batch with too many bad records

    async def write(self, link: Link, batch: Any, place: str | None) -> int:
        """Returns how many records it has set aside. place is as for origins_of."""
        if isinstance(self._write, Into):
            return await self._ingest(self._write, link, records_of(batch), place)
        if not self._max_rejects:
            await self._call(link, batch)
            return 0
        if not isinstance(batch, list):
            raise TypeError(f"max_rejects needs a batch that is a list, and not {type(batch).__name__}")
        return await self._write_by_halves(link, batch, place)

    def log_committed(self, rejected: int) -> None:
        if rejected:
            log.warning("records set aside in ckpt.rejects under %s: %d", self._key, rejected)

    async def _ingest(self, into: Into, link: Link, records: list[Any], place: str | None) -> int:
        try:
            return await into.ingest(
                link.db, self._key, records, origins_of(records, place), self._max_rejects
            )
        except psycopg.Error as error:
            if self._max_rejects and _bad_state(error, None):
                self.over_limit = error
            raise

    async def _call(self, link: Link, batch: object) -> None:
        before = writing_key.set(self._key)
        try:
            check_written(await self._runtime.call(self._write, link.db, batch))
        finally:
            writing_key.reset(before)

    async def _attempt(self, link: Link, records: list[Any]) -> tuple[Exception, str] | None:
        """Writes them all, or else none and returns why one is bad. Raises any other error."""
        outer = sys.exception()
        await link.begin_savepoint()
        try:
            await self._call(link, records)
            await link.prepare_commit()
        except Exception as error:
            if not (state := _bad_state(error, outer)):
                raise
            await link.end_savepoint(keep=False)
            return error, state
        await link.end_savepoint(keep=True)
        return None

    async def _write_by_halves(self, link: Link, records: list[Any], place: str | None) -> int:
        bad: list[tuple[int, Exception, str]] = []
        parts = [(0, len(records))]
        while parts and len(bad) <= self._max_rejects:
            start, end = parts.pop()
            if not (failure := await self._attempt(link, records[start:end])):
                continue
            if end == start:
                raise failure[0]
            if end - start == 1:
                bad.append((start, *failure))
            else:
                parts += ((start + end) // 2, end), (start, (start + end) // 2)
        if not bad:
            return 0
        origins = origins_of(records, place)
        if len(bad) > self._max_rejects:
            first, self.over_limit, _ = bad[0]
            explain(
                self.over_limit,
                f"The write failed on this record: {origins[first]}. Nothing of its batch was loaded, since "
                f"more than max_rejects ({self._max_rejects}) records are bad.",
            )
            raise self.over_limit
        for number, error, state in bad:
            record = kept_form(records[number])
            digits = None if record is None else record.hex()
            message = text_of(getattr(error, "orig", None) or error)[:_LONGEST_MESSAGE]
            await link.row(_REJECT, self._key, origins[number], digits, state, message.encode().hex())
        return len(bad)
