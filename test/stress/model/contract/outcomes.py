"""What a call can come to, and the checks of arguments that many calls share."""

import unicodedata
from datetime import timedelta
from typing import NamedTuple

U64_MAX = 2**64 - 1
LEASE_TOKENS = range(2**52, 2**53)

# Whatever lasts this long is over by the next statement. LONG lasts until the history lets a day pass.
INSTANT = timedelta(microseconds=1)
LONG = timedelta(hours=1)
DAY = timedelta(days=1)

# Results that the server is free to choose, within limits that the caller checks.
NEW_TOKEN, NEW_EXPIRY = object(), object()


class Outcome(NamedTuple):
    rule: str
    result: object = None
    warns: bool | None = False  # None where the server may or may not

    @property
    def rules(self):
        """Where several applied, commas part them."""
        return self.rule.split(", ")


class Refusal(Exception):
    """The error must have these words in its detail and hint. One about several keys names one of "keys"."""

    def __init__(self, state, rule, detail="", hint="", keys=()):
        self.state, self.rule = state, f"{state} {rule}"
        self.detail, self.hint, self.keys = detail, hint, keys


def refuse_if(condition, state, rule, **words):
    if condition:
        raise Refusal(state, rule, **words)


def check_token(token):
    refuse_if(token is None, "22004", "null token")
    check_optional_token(token)


def check_optional_token(token):
    refuse_if(token is not None and not 0 < token <= U64_MAX, "22023", "bad token")


def check_timeout(timeout):
    refuse_if(timeout is not None and timeout <= timedelta(0), "KP006", "no time left")


def check_id(name):
    refuse_if(name is None, "22004", "null id")
    refuse_if(not name or any(unicodedata.category(c) == "Cc" for c in name), "22023", "bad id")
    refuse_if(len(name.encode()) > 2000, "54000", "long id")


def covers(prefix, key):
    if prefix[-1:].isascii() and prefix[-1:].isalnum():
        return key == prefix or key.startswith(prefix + "/")
    return key.startswith(prefix)


def digests_differ(one, other):
    return None not in (one, other) and one != other
