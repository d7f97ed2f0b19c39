"""The keys, the clock and the session, which every topic's calls share."""

from copy import copy
from typing import NamedTuple

from .key import Key
from .outcomes import DAY, INSTANT, refuse_if


class Event(NamedTuple):
    number: int
    call: str
    role: str
    reason: str | None
    fields: dict  # which the detail has at least
    subject: str | None  # which the detail names, in a field of the server's choice
    day: int


class State:
    def __init__(self, names):
        self.keys = {name: Key() for name in names}
        self.grants = {}
        self.steps = {}
        self.pauses = frozenset()
        self.guards = {}  # for each table, what each prefix requires
        self.rows = {}  # how many each table has
        self.day = 0
        self.role = None
        self.begin_anew()

    def begin_anew(self):
        """Forgets what lasts only for a transaction."""
        self.identity_version, self.reason = 0, ""
        self.at_begin = None
        self.written = self.waived = self.new_sources = frozenset()
        for k in self.keys.values():
            k.progress = k.idle_calls = frozenset()
            k.passed_fence = k.cursor_repaired = False

    def snapshot(self):
        other = copy(self)
        other.keys = {name: key.copy() for name, key in self.keys.items()}
        return other

    def pass_a_day(self):
        self.day += 1
        for k in self.keys.values():
            k.live = False

    def is_older(self, day, interval):
        """Whether more than the interval has passed since something happened on that day."""
        return (self.day - day) * DAY + INSTANT >= interval

    def administered(self, name):
        k = self.keys[name]
        refuse_if(not k.exists, "22023", "no such key")
        refuse_if(k.dropped, "22023", "dropped")
        return k

    def record(self, name, call, fields=None, subject=None):
        k = self.keys[name]
        k.last_event += 1
        k.events += (
            Event(k.last_event, call, self.role, self.reason or None, fields or {}, subject, self.day),
        )
