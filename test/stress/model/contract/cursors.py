"""Cursors: moving one or many, rewinding and skipping."""

from .key import is_batch_key
from .outcomes import (
    Outcome,
    Refusal,
    check_optional_token,
    check_timeout,
    check_token,
    digests_differ,
    refuse_if,
)
from .positions import Positions

RIGHT_REPAIR = {"items": "item_forget", "watermark": "bookmark_rewind", "bookmark": "bookmark_rewind"}


def check_move(key, expected, checkpoint_id):
    refuse_if(None in (key, expected, checkpoint_id), "22004", "null in a move")
    refuse_if(is_batch_key(key), "22023", "batch key")
    refuse_if(checkpoint_id <= expected, "22023", "not forwards")


def advance(k, expected, checkpoint_id, token, digest):
    k.move(checkpoint_id, token)
    k.last_move, k.last_digest = (expected, checkpoint_id), digest


class Cursors(Positions):
    def cursor_get(self, key):
        cursor = self.keys[key].cursor
        return Outcome("cursor", [cursor]) if cursor else Outcome("none", [])

    def cursor_advance(self, key, expected, checkpoint_id, fencing_token, digest, timeout):
        check_token(fencing_token)
        check_move(key, expected, checkpoint_id)
        check_timeout(timeout)
        k = self.keys[key]
        k.guard(fencing_token)
        if k.position != expected:
            refuse_if(k.skipped and k.position == checkpoint_id, "KP002", "skipped to there")
            refuse_if(k.last_move != (expected, checkpoint_id), "KP002", "elsewhere")
            refuse_if(digests_differ(digest, k.last_digest), "KP004", "other digest")
            raise Refusal("KP003", "retry")
        advance(k, expected, checkpoint_id, fencing_token, digest)
        return Outcome("moved")

    def cursor_advance_batch(self, keys, expected, checkpoint_ids, fencing_tokens, timeout):
        arrays = keys, expected, checkpoint_ids, fencing_tokens
        refuse_if(len(set(map(len, arrays))) > 1, "22023", "other lengths")
        for key, start, target, token in zip(*arrays):
            check_token(token)
            check_move(key, start, target)
        refuse_if(len(set(keys)) < len(keys), "22023", "key twice")
        check_timeout(timeout)
        moves = sorted(zip(*arrays), key=lambda move: move[0].encode())

        stopped = [key for key, *_ in moves if self.keys[key].paused]
        astray = [key for key, start, *_ in moves if self.keys[key].position != start]
        for key, *_, token in moves:
            try:
                self.keys[key].pass_fence(token)
            except Refusal:
                is_later = any(other.encode() < key.encode() for other in stopped + astray)
                raise Refusal("KP001", "after another fault" if is_later else "fenced", keys=[key]) from None
        if stopped:
            is_later = astray and astray[0].encode() < stopped[0].encode()
            raise Refusal("KP008", "after a conflict" if is_later else "paused", keys=stopped[:1])
        if astray:
            retried = [key for key, *move, _ in moves if self.keys[key].last_move == tuple(move)]
            refuse_if(len(retried) == len(moves), "KP003", "retry", keys=astray[:1])
            # The manual leaves open whether a retried move is a conflict, beside one that is plainly so.
            plainly = [key for key in astray if key not in retried]
            raise Refusal(
                "KP002", "part is a retry" if retried else "elsewhere", keys=astray[:1] + plainly[:1]
            )

        for key, start, target, token in moves:
            advance(self.keys[key], start, target, token, None)
        return Outcome("moved" if moves else "empty")

    def cursor_rewind(self, key, checkpoint_id, fencing_token):
        check_optional_token(fencing_token)
        k = self.administered(key)
        voided = k.admit_rewind(fencing_token)
        kind = self.position_kind(k)
        refuse_if(kind in RIGHT_REPAIR, "22023", f"at {kind}", hint=RIGHT_REPAIR.get(kind))
        refuse_if(
            checkpoint_id > k.position, "22023", "forwards", hint="" if is_batch_key(key) else "cursor_skip"
        )
        if is_batch_key(key) and checkpoint_id > 0:
            refuse_if(all(c.target != checkpoint_id for c in k.commits), "22023", "not a recorded target")
        changes = voided or checkpoint_id != k.position
        if changes:
            self.record(key, "cursor_rewind", {"from": k.position, "to": checkpoint_id})
        k.move(checkpoint_id, fencing_token or (k.cursor and k.cursor.token))
        k.commits = tuple(commit for commit in k.commits if commit.target <= checkpoint_id)
        if not changes:
            rule = "as it was"
        elif fencing_token:
            rule = "with a token while paused" if k.paused else "with a token"
        else:
            rule = "voiding the token" if voided else "with no token to void"
        return Outcome(rule)

    def cursor_skip(self, key, expected, checkpoint_id):
        check_move(key, expected, checkpoint_id)
        k = self.administered(key)
        refuse_if(k.position != expected, "KP002", "elsewhere")
        refuse_if(self.position_kind(k) == "watermark", "22023", "at watermark")
        self.record(key, "cursor_skip", {"from": expected, "to": checkpoint_id})
        k.move(checkpoint_id, k.cursor.token if k.cursor else 1)
        k.skipped = True
        return Outcome("paused" if k.paused else "skipped" if expected else "from none")
