"""Batches that commit or abort, and what became of a checkpoint."""

from typing import NamedTuple

from .batch_documents import Entry
from .outcomes import Outcome, Refusal, check_timeout, refuse_if
from .state import State


class Commit(NamedTuple):
    predecessor: int
    target: int
    fingerprint: bytes
    entries: tuple[Entry, ...]
    day: int

    def covers(self, checkpoint):
        return self.predecessor < checkpoint <= self.target


def covering(k, checkpoint):
    return next((commit for commit in k.commits if commit.covers(checkpoint)), None)


def has_rival(keys, namespace):
    """Whether its sink has committed under another canonical_version."""
    others = [k.namespace for k in keys.values() if k.namespace]
    return any(other.sink == namespace.sink and other.version != namespace.version for other in others)


def outcome_of(k, checkpoint):
    if checkpoint in k.aborts:
        return "aborted"
    if checkpoint > k.peak:
        return "absent"
    if checkpoint == k.position:
        return "unknown" if k.skipped else "committed"
    if commit := covering(k, checkpoint):
        if any(e.checkpoint == checkpoint for e in commit.entries):
            return "committed"
        return "unknown" if k.has_forgotten(checkpoint) else "skipped"
    return "unknown"


class Ledger(State):
    def commit_outcome(self, key, checkpoint_id, timeout):
        refuse_if(checkpoint_id == 0, "22023", "checkpoint 0")
        check_timeout(timeout)
        k = self.keys[key]
        outcome = outcome_of(k, checkpoint_id)
        if outcome == "unknown" and (k.dropped or checkpoint_id == k.position):
            return Outcome("unknown after a drop" if k.dropped else "unknown after a skip", outcome)
        if outcome == "unknown" and k.has_forgotten(checkpoint_id):
            return Outcome(
                "unknown for good" if covering(k, checkpoint_id) else "unknown after a rewind", outcome
            )
        return Outcome(outcome, outcome)

    def batch_check_cursor(self, batch, observed):
        refuse_if(not batch.is_valid(), "23514", "invalid")
        verdict = batch.verdict(observed)
        return Outcome(verdict, verdict)

    def admit(self, batch, timeout):
        refuse_if(not batch.is_valid(), "23514", "invalid")
        check_timeout(timeout)
        refuse_if(self.identity_version not in (0, batch.namespace.version), "KP005", "identity version")
        k = self.keys[batch.namespace.key]
        k.guard(batch.token)
        return k

    def batch_commit(self, batch, allow_replay, timeout):
        k = self.admit(batch, timeout)
        if (verdict := batch.verdict(k.cursor)) != "ok":
            raise Refusal("KP002", verdict, detail=verdict)
        refuse_if(any(e.checkpoint in k.aborts for e in batch.entries), "KP004", "aborted")

        start = batch.predecessor.checkpoint
        recorded = [e for commit in k.commits for e in commit.entries if start < e.checkpoint <= batch.target]
        comparable = [e for e in batch.entries if covering(k, e.checkpoint)]
        fresh = [e for e in batch.entries if e.checkpoint > k.position]
        refuse_if(comparable != recorded, "KP004", "other entries")
        refuse_if(len(comparable) + len(fresh) < len(batch.entries), "KP002", "pruned")

        if k.position >= batch.target:
            refuse_if(not allow_replay, "KP003", "replay")
            return Outcome("replay", [])
        overlaps = k.position > start
        refuse_if(overlaps and not allow_replay, "KP002", "overlap")
        refuse_if(
            not k.namespace and has_rival(self.keys, batch.namespace), "KP005", "other canonical_version"
        )
        k.commits += (Commit(k.position, batch.target, batch.fingerprint(), tuple(fresh), self.day),)
        k.namespace = batch.namespace
        k.move(batch.target, batch.token)
        return Outcome("overlap" if overlaps else "new", fresh)

    def batch_abort(self, batch, timeout):
        k = self.admit(batch, timeout)
        outcome = outcome_of(k, batch.target)
        refuse_if(outcome in ("committed", "unknown"), "KP003", outcome)
        refuse_if(k.aborts.get(batch.target, batch.entries) != batch.entries, "KP004", "other entries")
        k.aborts = k.aborts | {batch.target: batch.entries}
        return Outcome(outcome, list(batch.entries))
