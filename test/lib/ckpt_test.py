"""Helpers for tests in Python. The server is the one that PGHOST, PGPORT and PGUSER name."""

import os
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar

import psycopg

Connection = psycopg.Connection[tuple[Any, ...]]
T = TypeVar("T")

TIMEOUT_SECONDS = float(os.environ.get("PG_TEST_TIMEOUT_DEFAULT", "180"))


def connect(conninfo: str = "", **options: Any) -> Connection:
    """A connection in autocommit mode, unless the options say otherwise."""
    options.setdefault("autocommit", True)
    return psycopg.connect(conninfo, **options)


def value(connection: Connection, query: str, *parameters: object) -> Any:
    """The first column of the first row, or None where there is no row."""
    row = connection.execute(query, parameters or None).fetchone()
    return row[0] if row else None


def state_of(connection: Connection, statement: str, *parameters: object) -> str:
    """The SQLSTATE of a statement, 00000 for success. A lost connection still raises."""
    try:
        connection.execute(statement, parameters or None)
    except psycopg.Error as error:
        if error.sqlstate is None:
            raise
        return error.sqlstate
    return "00000"


def wait_until(condition: Callable[[], T | None], what: str, timeout: float = TIMEOUT_SECONDS) -> T:
    """Polls until the condition returns something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}")
        time.sleep(0.02)
    return result


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        ports = [listener.getsockname()[1] for listener in listeners]
    return ports


def connect_when_ready(conninfo: str = "", **options: Any) -> Connection:
    """Connects to a server that may be starting or recovering."""

    def attempt() -> Connection | None:
        try:
            return connect(conninfo, **options)
        except psycopg.OperationalError:
            return None

    return wait_until(attempt, "the server to accept connections")
