"""The keys, tokens and other arguments that calls of every topic choose from."""

from datetime import timedelta
from random import Random

from contract.batch_documents import Namespace
from contract.outcomes import DAY, INSTANT, LEASE_TOKENS, LONG, U64_MAX


def longest_id(ending):
    """2,000 bytes that do not compress, and that differ from their like only at the end."""
    return Random(0).randbytes(1000).hex()[: -len(ending)] + ending


NAMESPACES = {n.key: n for n in (Namespace(4, "orders"), Namespace(5, "größen"), Namespace(5, "orders"))}
# Their byte order is not that of a dictionary.
PLAIN_KEYS = ["orders", "orders/é", "Topic", longest_id("key")]
# Few writes go to this one, so that it long stays a key that does not exist.
SELDOM_KEY = "seldom"
KEYS = [*PLAIN_KEYS, *NAMESPACES, SELDOM_KEY]
PREFIXES = ["", "ord", "orders", "orders/", "ldb-"]

BAD_IDS = [None, "", "a\nb", "\x7f", "é" * 1001]
AGES = [INSTANT, LONG, DAY + LONG]

# Where a history's checkpoints start: each is just short of an edge of some representation.
FIRST_CHECKPOINTS = [1, 1, 9990, 2**32 - 20, 2**53 - 20, 2**63 - 20, U64_MAX - 100_000]


class Chooser:
    def __init__(self, random):
        self.random = random
        self.first = random.choice(FIRST_CHECKPOINTS)
        self.tokens = {key: [1] for key in KEYS}
        self.busy_keys = KEYS
        self.keys = {}

    def chance(self, probability):
        return self.random.random() < probability

    def one_of(self, *choices):
        return self.random.choice(choices)

    def key(self, among=KEYS[:-1]):
        busy = [key for key in self.busy_keys if key in among]
        return self.one_of(*(busy if busy and self.chance(0.8) else among))

    def key_with(self, what):
        having = [key for key in KEYS if getattr(self.keys[key], what)]
        return self.key(having) if having and self.chance(0.9) else self.key()

    def admin_key(self, among=KEYS[:-1]):
        """More often than for a write, one that is paused, was dropped or does not exist."""
        stopped = [key for key in among if self.keys[key].paused]
        if stopped and self.chance(0.25):
            return self.one_of(*stopped)
        return SELDOM_KEY if self.chance(0.06) else self.key(among)

    def token(self, key):
        """Mostly the current one. Else an earlier one, even if rolled back, another key's, or a guess."""
        k, seen = self.keys[key], self.tokens[key]
        if k.fence and self.chance(0.85):
            return k.fence
        if self.chance(0.06):
            return self.one_of(2**63, U64_MAX)
        if self.chance(0.2):
            leases = [other.fence for other in self.keys.values() if other.leased]
            return self.one_of(LEASE_TOKENS[0], LEASE_TOKENS[-1], *leases * 3)
        # One below the first lease's token would seem to be from an earlier history, which only torture has.
        below = k.fence - 1 if 1 < k.fence < LEASE_TOKENS[0] else 1
        token = self.one_of(below, min(k.fence + 1, U64_MAX), *seen[-3:])
        seen.append(token)
        return token

    def token_or_garbage(self, key):
        return self.one_of(None, None, 0, -1, U64_MAX + 1) if self.chance(0.1) else self.token(key)

    def optional_token(self, key):
        return None if self.chance(0.07 if self.keys[key].fence else 0.93) else self.token(key)

    def timeout(self):
        return self.one_of(timedelta(0), -LONG) if self.chance(0.03) else self.one_of(None, LONG)

    def digest(self):
        return self.one_of(None, b"", b"a", b"b" * 64)

    def near(self, key, below, above):
        return max(self.first, max(self.keys[key].position, self.first) + self.random.randint(-below, above))

    def spoiled(self, arguments, **bad_values):
        """Now and then with one bad argument. The manual does not say which of two such is reported."""
        if not self.chance(0.07):
            return arguments
        name = self.one_of(*bad_values)
        return arguments | {name: self.one_of(*bad_values[name])}
