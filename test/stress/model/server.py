"""A connection on psycopg's thin libpq layer, as its cursors would take most of the time of a long run."""

from datetime import datetime, timedelta

from contract.json_values import parse, text_of
from psycopg import pq
from psycopg.postgres import types

DECODERS = {
    types[name].oid: decode
    for name, decode in {
        "bool": lambda text: text == "t",
        "bytea": lambda text: bytes.fromhex(text[2:]),
        "float8": float,
        "int4": int,
        "int8": int,
        "numeric": int,
        "jsonb": parse,
        "name": str,
        "text": str,
        "timestamptz": datetime.fromisoformat,
    }.items()
}


def field(result, name):
    return (result.error_field(pq.DiagnosticField[name]) or b"").decode()


class ServerError(Exception):
    def __init__(self, result):
        super().__init__(result.error_message.decode())
        self.state, self.key = field(result, "SQLSTATE"), field(result, "CONSTRAINT_NAME")
        self.detail, self.hint = field(result, "MESSAGE_DETAIL"), field(result, "MESSAGE_HINT")


class Disagreement(Exception):
    def __init__(self, what, expected, found):
        super().__init__(f"{what}\n  model:  {expected}\n  server: {found}")


def require(condition, what, expected, found):
    if not condition:
        raise Disagreement(what, expected, found)


def encode(value):
    if isinstance(value, bytes):
        value = "\\x" + value.hex()
    elif isinstance(value, timedelta):
        value = f"{value.total_seconds():f} s"
    elif isinstance(value, list):
        # No key has a quote or a backslash.
        value = "{" + ",".join("NULL" if item is None else f'"{item}"' for item in value) + "}"
    elif hasattr(value, "document"):
        value = text_of(value.document())
    return None if value is None else str(value).encode()


def decode(decoder, data):
    return decoder(data.decode()) if decoder and data is not None else None


class Server:
    def __init__(self, role):
        self.role = role
        self.warnings = []
        self.connection = pq.PGconn.connect(b"client_encoding=UTF8 options='-c client_min_messages=warning'")
        self.connection.notice_handler = lambda notice: self.warnings.append(field(notice, "MESSAGE_PRIMARY"))
        self.query(f"CREATE ROLE {role} SUPERUSER")
        self.query(f"SET ROLE {role}")

    def reconnect(self):
        self.connection.reset()
        self.query(f"SET ROLE {self.role}")

    def query(self, statement, values=()):
        """The rows of a statement. A void column is None."""
        result = self.connection.exec_params(statement.encode(), [encode(value) for value in values])
        if result.status == pq.ExecStatus.FATAL_ERROR:
            raise ServerError(result)
        decoders = [DECODERS.get(result.ftype(column)) for column in range(result.nfields)]
        return [
            tuple(decode(decoder, result.get_value(row, column)) for column, decoder in enumerate(decoders))
            for row in range(result.ntuples)
        ]
