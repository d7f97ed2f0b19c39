"""Meltano's state backend for ckpt:// URIs. Meltano finds it by an entry point."""

import json
from collections.abc import Callable, Generator, Iterable
from contextlib import contextmanager
from fnmatch import fnmatchcase
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote

from meltano.core.state_store import MeltanoState, StateStoreManager

from ._database import Connection, connect, require, rows
from ._errors import PositionMoved, about
from ._retry import Backoff

__all__ = ["StateBackend"]

T = TypeVar("T")

_OWNER, _VERSION = "ckpt.meltano", 1


class _Stored(NamedTuple):
    revision: int  # 0 for no state
    text: str | None


# What this process last knew, by database and key. A run reads and writes through different managers.
_known: dict[tuple[str, str], _Stored] = {}


def _text_of(data: object) -> str:
    return json.dumps(data, sort_keys=True)


class StateBackend(StateStoreManager):
    """Keeps each state as a bookmark. A write fails if another process has written since the run began."""

    label = "ckpt"

    def __init__(self, uri: str, **settings: Any) -> None:
        super().__init__(**settings)
        address, _, query = uri.partition("://")[2].partition("?")
        options = dict(option.partition("=")[::2] for option in query.split("&") if option)
        self._prefix = unquote(options.pop("prefix", "meltano-state/"))
        self._dsn = f"postgresql://{address}?{'&'.join(map('='.join, options.items()))}"
        self._updating = False

    def _run(self, action: Callable[[Connection], T]) -> T:
        # Hours can pass between two calls, so each has its own connection.
        def attempt() -> T:
            with connect(self._dsn) as db:
                require(db)
                return action(db)

        return Backoff().retry(attempt)

    @staticmethod
    def _read(db: Connection, key: str) -> _Stored:
        found = rows(db, "SELECT revision, data FROM ckpt.bookmark_get(%s, %s, %s)", key, _OWNER, _VERSION)
        return _Stored(found[0][0], _text_of(found[0][1])) if found else _Stored(0, None)

    @contextmanager
    def acquire_lock(self, state_id: str, *, retry_seconds: float = 1) -> Generator[None, None, None]:
        """Meltano holds this for one write and not for a run, so the revision guards the state instead."""
        self._updating = True
        try:
            yield
        finally:
            self._updating = False

    def get(self, state_id: str) -> MeltanoState | None:
        key = self._prefix + state_id
        stored = self._run(lambda db: self._read(db, key))
        # A run starts with a read. The read that merges partial state must not make a stale run current.
        if not self._updating or (self._dsn, key) not in _known:
            _known[self._dsn, key] = stored
        return None if stored.text is None else MeltanoState.from_json(state_id, stored.text)

    def set(self, state: MeltanoState) -> None:
        key = self._prefix + state.state_id
        text = _text_of({"completed": state.completed_state or {}, "partial": state.partial_state or {}})
        if (self._dsn, key) not in _known:  # a full refresh and an import never read
            self.get(state.state_id)
        known = _known[self._dsn, key]
        if known.text == text:
            return

        def put(db: Connection) -> _Stored:
            query = "SELECT ckpt.bookmark_put_returning(%s, %s, %s, %s::jsonb, expected_revision => %s)"
            try:
                return _Stored(rows(db, query, key, _OWNER, _VERSION, text, known.revision)[0][0], text)
            except PositionMoved:
                return self._read(db, key)

        # A conflict is harmless if the stored text is ours, as when the reply to an earlier try was lost.
        if (stored := self._run(put)).text != text:
            message = f"the state {state.state_id} was changed after this run had read it, and stays as it is"
            raise about(key, PositionMoved, message)
        _known[self._dsn, key] = stored

    def delete(self, state_id: str) -> None:
        key = self._prefix + state_id
        self._run(lambda db: db.execute("CALL ckpt.bookmark_delete(%s)", (key,)))
        _known.pop((self._dsn, key), None)

    def get_state_ids(self, pattern: str | None = None) -> Iterable[str]:
        keys = self._run(lambda db: rows(db, "SELECT ckpt.bookmark_list(%s)", self._prefix))
        state_ids = (key.removeprefix(self._prefix) for (key,) in keys)
        return [state_id for state_id in state_ids if fnmatchcase(state_id, pattern or "*")]
