"""The ways in which a client commits a statement."""

import time
from typing import NamedTuple

from client import Client, Lost, Refused

ISOLATION_LEVELS = ("read committed", "repeatable read", "serializable")
# A serialization failure, lock_timeout, and ckpt's own timeout.
PASSING_STATES = ("40001", "55P03", "KP006")
# COMMIT PREPARED, when the janitor was quicker or is at it.
FINISHED_BY_ANOTHER = ("42704", "55000")
# In a control, nothing may ever end a stall.
LONGEST_STALL_SECONDS = 3


class Form(NamedTuple):
    """A transaction. A savepoint is "released", or "rolled back" before the statement runs again."""

    isolation: str
    savepoint: str | None
    prepared: bool
    stalls: bool = False


class Committer:
    def __init__(self, address, history, random):
        self.client, self.history, self.random = Client(address), history, random

    def chance(self, probability):
        return self.random.random() < probability

    def any_form(self, share_of_each):
        savepoint = self.random.choice(("rolled back", "released")) if self.chance(share_of_each) else None
        return Form(self.random.choice(ISOLATION_LEVELS), savepoint, self.chance(share_of_each))

    def linger(self):
        """Lets others come upon the open transaction."""
        if self.chance(0.1):
            time.sleep(self.random.uniform(0, 0.02))

    def transact(self, form, *statement):
        """Returns the statement's row. Without a form, the statement is a transaction by itself."""
        if form is None:
            return self.commit(*statement)
        self.client.run(f"BEGIN ISOLATION LEVEL {form.isolation}")
        if self.chance(0.2):
            self.client.run("SELECT")  # takes the snapshot early
            self.linger()
        if form.savepoint:
            self.client.run("SAVEPOINT first_try")
        row = self.client.run(*statement)
        if form.savepoint == "rolled back":
            self.linger()
            self.client.run("ROLLBACK TO first_try")
            self.linger()
            row = self.client.run(*statement)
        elif form.savepoint:
            self.client.run("RELEASE first_try")
        self.linger()
        if form.stalls:
            self.client.run("SET LOCAL idle_in_transaction_session_timeout = 0")
            self.client.wait_to_be_ended(LONGEST_STALL_SECONDS)
        if form.prepared:
            self.commit_in_two_phases()
        else:
            self.commit("COMMIT")
        return row

    def commit_in_two_phases(self):
        name = f"'{self.history.process}-{self.history.last_line()}'"
        self.commit(f"PREPARE TRANSACTION {name}")
        self.linger()
        try:
            self.commit(f"COMMIT PREPARED {name}")
        except Refused as refusal:
            raise Lost if refusal.state in FINISHED_BY_ANOTHER else refusal

    def commit(self, *statement):
        if self.chance(0.003):
            self.history.record("dropped")
            self.client.drop_reply(self.random.choice((0, 1)), *statement)
        return self.client.run(*statement)
