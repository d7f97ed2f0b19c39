"""Commit and abort batches: their JSON, their hashes and the verdict on a cursor, without the extension."""

import base64
import hashlib
from dataclasses import dataclass
from typing import NamedTuple


class Cursor(NamedTuple):
    checkpoint: int
    token: int

    def document(self):
        return {"checkpoint_id": self.checkpoint, "fencing_token": self.token}


class Entry(NamedTuple):
    checkpoint: int
    participant: int
    payload: bytes | None


class AbortEntry(NamedTuple):
    participant: int
    prepared: bool
    payload: bytes | None
    intent: bytes | None


def attempt(checkpoint):
    return {"epoch": checkpoint, "checkpoint_id": checkpoint}


def encoded(data):
    return None if data is None else base64.b64encode(data).decode()


def frame(data):
    return len(data).to_bytes(16) + data


def words(*numbers):
    return b"".join(number.to_bytes(8) for number in numbers)


@dataclass(frozen=True)
class Namespace:
    version: int
    sink: str
    sha256: str = "5a" * 32
    deployment: str = "564aaef5-4f3a-44c2-935f-9fa19ab62c68"

    @property
    def key(self):
        text = "\0".join((self.sha256, self.deployment, self.sink))
        return "ldb-c3-" + hashlib.sha256(self.version.to_bytes(2) + text.encode()).hexdigest()

    def document(self):
        return {
            "pipeline_identity": {"canonical_version": self.version, "sha256": self.sha256},
            "deployment_id": self.deployment,
            "sink_id": self.sink,
        }


@dataclass(frozen=True)
class CommitBatch:
    namespace: Namespace
    predecessor: Cursor
    token: int
    target: int
    entries: tuple[Entry, ...]

    def document(self):
        return {
            "namespace": self.namespace.document(),
            "expected_predecessor": self.predecessor.document(),
            "fencing_token": self.token,
            "target": attempt(self.target),
            "entries": [
                {"attempt": attempt(checkpoint), "participant_id": participant, "payload": encoded(payload)}
                for checkpoint, participant, payload in self.entries
            ],
        }

    def is_valid(self):
        order = [entry[:2] for entry in self.entries]
        return (
            self.token > 0
            and (self.predecessor.checkpoint == 0) == (self.predecessor.token == 0)
            and order == sorted(set(order))
            and len(order) > 0
            and self.predecessor.checkpoint < order[0][0]
            and order[-1][0] == self.target
        )

    def fingerprint(self):
        data = frame(b"laminardb/coordinated-commit-batch/v1") + frame(self.namespace.key.encode())
        data += words(*self.predecessor, self.token, self.target, self.target)
        data += len(self.entries).to_bytes(16)
        for checkpoint, participant, payload in self.entries:
            data += words(checkpoint, checkpoint, participant)
            data += b"\0" if payload is None else b"\1" + frame(payload)
        return hashlib.sha256(data).digest()

    def verdict(self, observed):
        before = self.predecessor
        if observed is None:
            return "ok" if before.checkpoint == 0 else "cursor_absent"
        at, token = observed
        attempted = any(entry.checkpoint == at for entry in self.entries)
        rules = {
            "zero_token": token == 0,
            "fenced": token > self.token,
            "token_mismatch": at >= self.target and token != self.token,
            "rolled_back": at < before.checkpoint,
            "predecessor_mismatch": at == before.checkpoint and token != before.token,
            "token_regressed": at > before.checkpoint and token < before.token,
            "not_an_attempt": before.checkpoint < at < self.target and not attempted,
        }
        return next((verdict for verdict, applies in rules.items() if applies), "ok")


@dataclass(frozen=True)
class AbortBatch:
    namespace: Namespace
    token: int
    target: int
    entries: tuple[AbortEntry, ...]

    def document(self):
        return {
            "namespace": self.namespace.document(),
            "fencing_token": self.token,
            "target": attempt(self.target),
            "entries": [
                {
                    "attempt": attempt(self.target),
                    "participant_id": entry.participant,
                    "descriptor": "prepared" if entry.prepared else "open",
                    "payload": encoded(entry.payload),
                    "artifact_intent": encoded(entry.intent),
                }
                for entry in self.entries
            ],
        }

    def is_valid(self):
        order = [entry.participant for entry in self.entries]
        return (
            self.token > 0
            and len(order) > 0
            and order == sorted(set(order))
            and all(entry.prepared or entry.payload is None for entry in self.entries)
        )
