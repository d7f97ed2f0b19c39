"""Promises that are checked on the server's own rows, in case the model and the C share a mistake."""

from datetime import datetime, timedelta, timezone

from contract.json_values import text_of
from server import require

# The calls that take things away, and the answers that they must leave as they were.
REMOVERS = {"manifest_expire", "set_retire", "prune"}
ANSWERS = """SELECT key, (SELECT manifest_id FROM ckpt.manifest_latest(key)),
                    (SELECT manifest_id FROM ckpt.manifest_latest(key, false)),
                    ckpt.set_latest_restorable(key)
             FROM ckpt.status ORDER BY key"""
UNRETIRED = """SELECT key, manifest_id, parent_id, state, doc IS NOT NULL FROM ckpt.manifests
               WHERE state <> 'retired' ORDER BY key, taken_at, seq"""

# Whether a call that came to this rule sets last_moved_at. Where the manual is silent, so is this.
MOVES = {
    ("cursor_advance", "moved"): True,
    ("cursor_skip", "skipped"): True,
    ("fence_check", "live lease"): False,
    ("source_check", "same"): False,
    ("item_claim", "new with a token"): True,
    ("item_claim", "expired with a token"): True,
    ("item_claim", "recorded with a token"): False,
    ("item_claim", "new creating the key"): True,
    ("manifest_put", "base"): True,
    ("manifest_put", "replayed"): False,
    ("key_pause", "paused"): False,
    ("status_report", "an end"): False,
    ("status_report", "an error"): False,
    ("key_resume", "resumed"): False,
    ("key_resume", "anew"): False,
} | {("watermark_advance", rule): True for rule in ("first", "number", "string", "timestamp", "array")}
WATCHED = {call for call, _ in MOVES}


def restore_points(connection):
    """For each key, its newest sound, verified manifest. Checks that no manifest lacks what it needs."""
    is_sound, newest = {}, {}
    for key, name, parent, state, has_doc in connection.query(UNRETIRED):
        require(has_doc, "a kept manifest", "its document", (key, name))
        require(parent is None or (key, parent) in is_sound, "a kept manifest", "a kept parent", (key, name))
        is_sound[key, name] = state != "failed" and (parent is None or is_sound[key, parent])
        if is_sound[key, name] and state == "verified":
            newest[key] = name
    return newest


def status_of(connection, key):
    """The key's last_moved_at, and its whole row."""
    rows = connection.query("SELECT last_moved_at, s::text FROM ckpt.status AS s WHERE key = $1", [key])
    return rows[0] if rows else (None, None)


class Watch:
    """Looks at the server before a call, and again after it has succeeded."""

    def __init__(self, connection, call, arguments):
        self.connection, self.call, self.key = connection, call, arguments.get("key")
        self.removes = call in REMOVERS or (call == "manifest_retire" and arguments["policy"])
        if self.removes:
            self.points, self.answers = restore_points(connection), connection.query(ANSWERS)
            named = {key: verified for key, verified, *_ in self.answers if verified}
            require(named == self.points, "the newest sound, verified manifests", self.points, named)
        if call in WATCHED:
            self.began = datetime.now(timezone.utc)
            self.moved_at, self.row = status_of(connection, self.key)

    def check_nothing_is_lost(self):
        if self.removes:
            points, answers = restore_points(self.connection), self.connection.query(ANSWERS)
            require(points == self.points, f"the restore points after {self.call}", self.points, points)
            require(answers == self.answers, f"the latest answers after {self.call}", self.answers, answers)

    def check_status(self, rule):
        if rule == "recorded sharing the key":
            _, row = status_of(self.connection, self.key)
            require(row == self.row, "status after a shared claim that lost", self.row, row)
        elif rule.endswith("sharing the key"):
            moved_at, _ = status_of(self.connection, self.key)
            is_recent = moved_at and moved_at > self.began - timedelta(minutes=1)
            require(is_recent, "last_moved_at after a shared claim", "within a minute", moved_at)
        elif (moves := MOVES.get((self.call, rule))) is not None:
            moved_at, _ = status_of(self.connection, self.key)
            wanted = f"{'not ' * moves}{self.moved_at}"
            require(
                (moved_at != self.moved_at) == moves, f"last_moved_at after {self.call}", wanted, moved_at
            )


def check_no_event_has(tokens, connection):
    """Small tokens are left out, as a detail may hold their digits by chance. So may a position."""
    details = "SELECT detail - 'checkpoint_id' FROM ckpt.events WHERE event !~ '^cursor_'"
    for (detail,) in connection.query(details):
        shown = [token for token in tokens if token > 2**40 and str(token) in text_of(detail)]
        require(not shown, "the detail of an event", "no token", detail)
