"""Calls on batches."""

from dataclasses import replace

from contract.batch_documents import AbortBatch, AbortEntry, CommitBatch, Cursor, Entry
from contract.ledger import has_rival
from contract.outcomes import U64_MAX

from .chooser import NAMESPACES, Chooser

PAYLOADS = [None, b"", b"\0", b"part", b"parts", b"0123456789" * 5]
PARTICIPANTS = [1, 2, 10, 2**53 + 1, U64_MAX]


class LedgerCalls(Chooser):
    def __init__(self, random):
        super().__init__(random)
        self.written = {}

    def sink_key(self):
        unrivalled = [key for key, namespace in NAMESPACES.items() if not has_rival(self.keys, namespace)]
        return self.one_of(*(unrivalled if self.chance(0.93) else NAMESPACES))

    def participants(self):
        return sorted(self.random.sample(PARTICIPANTS, self.random.randint(1, 3)))

    def entries_at(self, key, checkpoint, is_target):
        """What the writers prepared. It stays the same from one batch to the next, so that retries match."""
        entries = self.written.get((key, checkpoint))
        if entries is None and not is_target and self.chance(0.4):
            entries = []
        elif entries is None or (is_target and not entries and checkpoint > self.keys[key].position):
            entries = [Entry(checkpoint, p, self.one_of(*PAYLOADS)) for p in self.participants()]
        self.written[key, checkpoint] = entries
        if is_target:
            return entries or [Entry(checkpoint, 1, None)]
        return [] if checkpoint in self.keys[key].aborts and self.chance(0.9) else entries

    def damaged(self, entries):
        at = self.random.randrange(len(entries))
        entry = entries[at]
        other = entry._replace(payload=self.one_of(*PAYLOADS))
        replacement = self.one_of([], [other], [other], [entry._replace(participant=3)], [entry, entry])
        return (*entries[:at], *replacement, *entries[at + 1 :])  # noqa: E203

    def commit_batch(self, key):
        k = self.keys[key]
        start, target = k.position, self.near(key, 0, 3) + 1
        if k.commits and self.chance(0.4):
            earlier = self.one_of(*k.commits[-3:])
            start = self.one_of(earlier.predecessor, earlier.predecessor, self.near(key, 12, 0) - 1)
            target = self.one_of(earlier.target, target)
        elif self.chance(0.1 if k.cursor else 0.4):
            start = self.near(key, 2, 2)
        start = start if start == 0 or start >= self.first else 0
        target = max(target, start + 1)
        token = k.cursor.token if k.cursor and self.chance(0.85) else self.token(key) % U64_MAX + 1
        entries = tuple(
            entry
            for checkpoint in range(max(start + 1, self.first), target + 1)
            for entry in self.entries_at(key, checkpoint, checkpoint == target)
        )
        if start < k.position < target and self.chance(0.08):
            entries = tuple(entry for entry in entries if entry.checkpoint != k.position)
        predecessor = Cursor(start, token if start else 0)
        batch = CommitBatch(NAMESPACES[key], predecessor, self.token(key), target, entries)
        return replace(batch, entries=self.damaged(entries)) if self.chance(0.12) else batch

    def batch_check_cursor(self):
        batch = self.commit_batch(self.one_of(*NAMESPACES))
        start = max(batch.predecessor.checkpoint - 1, self.first)
        token = self.one_of(0, 1, batch.predecessor.token, batch.token, batch.token, U64_MAX)
        observed = Cursor(self.random.randint(start, batch.target + 1), token)
        return dict(batch=batch, observed=None if self.chance(0.15) else observed)

    def batch_commit(self):
        batch = self.commit_batch(self.sink_key())
        timeout = self.timeout() if batch.is_valid() else None
        return dict(batch=batch, allow_replay=self.chance(0.75), timeout=timeout)

    def batch_abort(self):
        key = self.sink_key()
        aborts = self.keys[key].aborts
        target = self.one_of(*aborts) if aborts and self.chance(0.2) else self.near(key, 8, 3)
        entries = aborts.get(target) or tuple(self.abort_entry(p) for p in self.participants())
        if self.chance(0.2):
            entries = self.damaged(entries)
        batch = AbortBatch(NAMESPACES[key], self.token(key), target, entries)
        return dict(batch=batch, timeout=self.timeout() if batch.is_valid() else None)

    def abort_entry(self, participant):
        prepared = self.chance(0.6)
        payload = self.one_of(*PAYLOADS) if prepared else None
        return AbortEntry(participant, prepared, payload, self.one_of(*PAYLOADS))
