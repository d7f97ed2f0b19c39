"""A worker's connection. Bare libpq can leave a reply unread, and costs a fraction of a psycopg cursor."""

import json
import select
import sys

import psycopg
from psycopg import pq

SESSION_ENDED = ("08", "57P", "25P03")


class Lost(Exception):
    """No answer came. What was sent may have committed, or may yet."""


class Refused(Exception):
    def __init__(self, state):
        super().__init__(state)
        self.state = state


def as_text(parameters):
    return [None if parameter is None else str(parameter).encode() for parameter in parameters]


class Client:
    def __init__(self, address):
        self.conninfo = f"{address} connect_timeout=5 application_name=worker".encode()
        self.connection = None

    def connect(self):
        """Statements never connect by themselves, or the rest of a lost transaction would run unguarded."""
        if self.connection is None:
            self.connection = pq.PGconn.connect(self.conninfo)
            if self.connection.status != pq.ConnStatus.OK:
                self.hang_up()

    def hang_up(self):
        self.connection.finish()
        self.connection = None
        raise Lost

    def run(self, statement, *parameters):
        """The first row, whose values are numbers or JSON. A refusal ends the transaction."""
        try:
            result = self.connection.exec_params(statement.encode(), as_text(parameters))
        except psycopg.OperationalError:
            self.hang_up()
        if self.connection.status != pq.ConnStatus.OK:
            self.hang_up()
        if result.status == pq.ExecStatus.FATAL_ERROR:
            self.refuse(result)
        values = [result.get_value(0, column) for column in range(result.nfields)]
        return [json.loads(value) if value else None for value in values]

    def refuse(self, result):
        state = (result.error_field(pq.DiagnosticField.SQLSTATE) or b"08006").decode()
        if state.startswith(SESSION_ENDED):
            self.hang_up()
        if state == "40P01":
            # The server's terse log does not say who waited for what.
            print(result.error_message.decode(), file=sys.stderr, flush=True)
        if self.connection.transaction_status == pq.TransactionStatus.INERROR:
            self.run("ROLLBACK")
        raise Refused(state)

    def wait_to_be_ended(self, patience):
        select.select([self.connection.socket], [], [], patience)

    def drop_reply(self, patience, statement, *parameters):
        """Sends a statement, and hangs up without reading once the reply is there or the patience is over."""
        try:
            self.connection.send_query_params(statement.encode(), as_text(parameters))
            select.select([self.connection.socket], [], [], patience)
        except psycopg.OperationalError:
            pass
        self.hang_up()
