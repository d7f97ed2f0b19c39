"""The client processes: workers that compete to copy a stream, and a janitor."""

import time
from contextlib import suppress

import ckpt_test
import psycopg
from client import SESSION_ENDED, Lost, Refused
from committer import FINISHED_BY_ANOTHER, ISOLATION_LEVELS, PASSING_STATES, Committer
from psycopg import sql

LEASE_SECONDS = 0.4
# The token is no good: another has replaced it, or the server has recovered since. The value is the event.
FENCED_STATES = {"KP001": "fenced", "KP009": "outlived"}
STOPPED_STATES = (*FENCED_STATES, "KP008")

TAKE_OVER = "SELECT take_over($1, $2, $3, $4, $5, $6)"
COPY_ROWS = "CALL copy_rows($1, $2, $3, $4, $5, $6, $7, $8)"


class Worker(Committer):
    def __init__(self, stream, address, history, random, rest):
        super().__init__(address, history, random)
        self.stream, self.rest = stream, rest
        self.token = None
        # The version is the cursor's token for a batch, and the revision for a bookmark.
        self.position = self.version = self.last = 0
        self.in_doubt = False
        self.renew_at = 0

    def record(self, event, first=0, last=0):
        self.history.record(event, self.stream.number, self.token or 0, first, last)

    def step(self):
        try:
            self.client.connect()
            if self.token is None:
                self.stand_by()
            elif self.position is None:
                self.read_position()
            elif self.stream.leased and not self.in_doubt and time.monotonic() > self.renew_at:
                self.tend_lease()
            else:
                self.copy()
        except Lost:
            # The token is kept: after a crash or a failover this worker may be a zombie.
            time.sleep(self.random.uniform(0, 0.1))
        except Refused as refusal:
            if refusal.state in PASSING_STATES:
                return
            if refusal.state == "KP008":
                self.record("paused_out")
                time.sleep(0.01)
                return
            if refusal.state not in FENCED_STATES:
                self.record("!" + refusal.state)
            self.token = None

    def stand_by(self):
        time.sleep(self.random.uniform(0, LEASE_SECONDS))
        force = self.chance(0.3)
        if not force and not self.stream.leased:
            return
        self.record("ask")
        outside_token = None if self.stream.leased else self.history.outside_token()
        holder = f"worker-{self.history.process}"
        arguments = (self.stream.number, self.stream.key, holder, LEASE_SECONDS, force, outside_token)
        self.client.run(f"BEGIN ISOLATION LEVEL {self.random.choice(ISOLATION_LEVELS)}")
        (token,) = self.client.run(TAKE_OVER, *arguments)
        if token is None or self.chance(0.05):
            if token is not None:
                self.history.record("unused", self.stream.number, token)
            self.client.run("ROLLBACK")
            return
        self.commit("COMMIT")
        self.token, self.position = token, None
        self.renew_at = time.monotonic() + LEASE_SECONDS / 3
        self.record("owner")

    def read_position(self):
        self.position, self.version = self.client.run(
            "SELECT * FROM read_position($1, $2)", self.stream.kind, self.stream.key
        )
        self.last, self.in_doubt = self.position, False
        self.record("read", last=self.position)
        # While the position stands still, nothing but the fence stops the former owner.
        if self.chance(0.5):
            time.sleep(0.01)

    def tend_lease(self):
        self.renew_at = time.monotonic() + LEASE_SECONDS / 3
        seconds = None if self.chance(0.03) else LEASE_SECONDS
        try:
            self.client.run("CALL renew_or_release($1, $2, $3)", self.stream.key, self.token, seconds)
        except Refused as refusal:
            # A careful worker would stop here. This one writes on until a write is fenced.
            if refusal.state not in FENCED_STATES:
                raise

    def copy(self):
        if self.rest:
            time.sleep(self.random.uniform(0, 2 * self.rest))
        # A retry sends the same rows, but a batch may also overlap the one in doubt.
        if not self.in_doubt:
            self.last = self.position + self.random.randint(1, 3)
        elif self.stream.kind == "batch" and self.chance(0.3):
            self.last += 1
        rows = (self.position + 1, self.last)

        self.record("try", *rows)
        try:
            self.send_rows()
        except Lost:
            self.in_doubt = True
            self.record("lost", *rows)
            raise
        except Refused as refusal:
            verdict = (self.stream.kind, refusal.state) if self.in_doubt else None
            if verdict != ("cursor", "KP003"):
                self.record(FENCED_STATES.get(refusal.state, "undone"), *rows)
                if verdict != ("bookmark", "KP002"):
                    raise
                self.position = None
                return
        self.record("done" if self.in_doubt else "ack", *rows)
        self.position, self.in_doubt = self.last, False
        self.version = self.token if self.stream.kind == "batch" else self.version + 1
        # Or a loader that fences nobody would never have a worker left to take over.
        if self.chance(0.005):
            self.token = None

    def send_rows(self):
        stream, values, batch = self.stream, None, None
        if stream.kind == "batch":
            batch = stream.batch(self.token, self.position, self.version, self.last)
        else:
            values = "{%s}" % ",".join(map(stream.value, range(self.position + 1, self.last + 1)))
        arguments = (
            stream.kind,
            stream.number,
            stream.key,
            self.token,
            self.position,
            self.version,
            values,
            batch,
        )
        self.transact(self.choose_form(), COPY_ROWS, *arguments)

    def choose_form(self):
        return self.any_form(0.1) if self.chance(0.1) else None


def finish_prepared(connection, age="0"):
    """Commits what workers prepared and left, as a transaction manager would."""
    query = "SELECT gid FROM pg_prepared_xacts WHERE prepared <= clock_timestamp() - %s::interval"
    for (name,) in connection.execute(query, [age]).fetchall():
        with suppress(*map(psycopg.errors.lookup, FINISHED_BY_ANOTHER)):
            connection.execute(sql.SQL("COMMIT PREPARED {}").format(name))


class Janitor:
    def __init__(self, address, history, _):
        self.address, self.history = address, history
        self.connection = None

    def step(self):
        time.sleep(0.25)
        try:
            if self.connection is None or self.connection.closed:
                self.connection = ckpt_test.connect(self.address, connect_timeout=5, prepare_threshold=None)
            finish_prepared(self.connection, "0.2 s")
            self.connection.execute("SELECT counted_prune(10000)")
        except psycopg.Error as error:
            if error.sqlstate and not error.sqlstate.startswith(SESSION_ENDED + PASSING_STATES):
                self.history.record("!" + error.sqlstate)
