"""Calls on manifests and checkpoint sets. Reports come from a few moments, so that many are late or tie."""

import itertools
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from decimal import Decimal

from contract.json_values import Json
from contract.manifests import FUTURE, USER_KIND
from contract.outcomes import INSTANT, LONG
from contract.set_documents import CheckpointSet, Verification
from contract.sets import from_millis

from .chooser import AGES, BAD_IDS, Chooser, longest_id

FIRST_MILLIS = 1_700_000_000_000

# The last Monday of a year with 53 weeks.
FIRST_TIME = datetime(2020, 12, 28, tzinfo=timezone.utc)
# A files_key that is no key.
SHARED_FILES = "ord"


class ManifestCalls(Chooser):
    def __init__(self, random):
        super().__init__(random)
        self.steps = itertools.count(1)
        # One manifest without them stops files_expire, and calendar rules need every time.
        self.omits_files, self.omits_time = self.one_of(0, 0, 0.3), self.one_of(0, 0.6)

    def time(self):
        return FIRST_TIME + self.random.randrange(-4, 12) * self.one_of(LONG / 2, 20 * LONG, 100 * LONG)

    def file(self):
        """Manifests that are stored at about the same time share files."""
        name = f"shard-{self.random.randrange(4) + next(self.steps) // 40}"
        return longest_id(name) if name.endswith("3") else name

    def time_and_files(self):
        return dict(
            taken_at=None if self.chance(self.omits_time) else self.time(),
            files=None
            if self.chance(self.omits_files)
            else [self.file() for _ in range(self.one_of(0, 1, 3))],
            files_key=self.one_of(None, None, SHARED_FILES, self.busy_keys[0]),
        )

    def new_id(self):
        """The order of ids is not that of storing, and an id comes up again after a drop."""
        name = f"backup-{self.random.randrange(200)}"
        return longest_id(name) if self.chance(0.1) else name

    def known_id(self, key):
        manifests = self.keys[key].manifests
        unretired = [name for name, each in manifests.items() if each.state != "retired"]
        if unretired and self.chance(0.85):
            return self.one_of(*unretired, *unretired[-2:])
        return self.one_of(self.new_id(), *list(manifests)[:3])

    def new_manifest(self, key):
        step = next(self.steps)
        doc, kind = self.one_of(
            ({"step": step, "loss": Decimal("0.50"), "shards": ["größe"]}, USER_KIND),
            ({"step": step}, None),
            ({"volumeId": "v", "walGeneration": step}, "storage_identity"),
            (self.one_of(None, [step], "full"), None),
        )
        parent = self.known_id(key) if self.keys[key].manifests and self.chance(0.6) else None
        return (
            dict(manifest_id=self.new_id(), doc=Json(doc), kind=kind, parent_id=parent)
            | self.time_and_files()
        )

    def repeated_manifest(self, key):
        name = self.known_id(key)
        known = self.keys[key].manifests.get(name)
        if not known:
            return self.new_manifest(key)
        same = dict(manifest_id=name, doc=Json(known.doc), kind=known.kind, parent_id=known.parent)
        same |= self.one_of(
            dict(taken_at=None, files=None, files_key=None),
            dict(
                taken_at=known.given_time,
                files=known.files and sorted(known.files)[::-1] or None,
                files_key=known.files_key,
            ),
        )
        changes = [{name: value} for name, value in self.time_and_files().items()]
        changes += [{}, {"parent_id": None if known.parent else self.known_id(key)}]
        if known.kind:
            changes.append({"kind": None})
        if known.kind == USER_KIND and isinstance(known.doc, dict):
            changes += [{"doc": Json(known.doc | {"loss": Decimal(loss)})} for loss in ("0.5", "0.51")]
        return same | self.one_of(*changes)

    def manifest_put(self):
        key = self.key()
        manifest = self.repeated_manifest(key) if self.chance(0.3) else self.new_manifest(key)
        arguments = dict(key=key, **manifest, fencing_token=self.optional_token(key))
        return self.spoiled(
            arguments,
            manifest_id=BAD_IDS,
            kind=["no_such_kind", "storage_identity", USER_KIND],
            taken_at=[FUTURE],
        )

    def manifest_report(self):
        key, ok, moment = self.key_with("manifests"), self.chance(0.7), self.random.randrange(4)
        tested_at = from_millis(FIRST_MILLIS) + moment * INSTANT
        # The manual does not say whose detail stays where two reports agree in all else.
        detail = f"{'restored' if ok else 'bad checksum'} at {moment}" if moment else None
        arguments = dict(key=key, manifest_id=self.known_id(key), ok=ok, tested_at=tested_at, detail=detail)
        return self.spoiled(arguments, manifest_id=BAD_IDS, tested_at=[FUTURE])

    def manifest_latest(self):
        return dict(key=self.key_with("manifests"), verified=self.chance(0.6))

    def manifest_at(self):
        return self.manifest_latest() | dict(at=FUTURE if self.chance(0.1) else self.time())

    def manifest_lineage(self):
        key = self.key_with("manifests")
        return dict(key=key, manifest_id=self.known_id(key))

    def manifest_expire(self):
        arguments = dict(
            key=self.key_with("manifests") if self.chance(0.7) else self.admin_key(),
            older_than=self.one_of(timedelta(0), LONG, *AGES),
            keep_last=self.one_of(1, 1, 1, 2, 4),
        )
        return self.spoiled(arguments, keep_last=[0, -1], older_than=[-LONG])

    def set_register(self):
        key, number = self.key(), self.random.randint(1, 9)
        checkpoints = tuple(f"{number}/{member}" for member in range(2 + (number % 4 == 0)))
        # Sets are created in another order than their generations', and some at one time.
        created = FIRST_MILLIS + number * 7 % 5
        manifest = CheckpointSet(f"set-{number}", number, created, self.token(key), checkpoints)
        if self.chance(0.15):
            manifest = replace(manifest, checkpoints=(checkpoints[0], f"{number % 9 + 1}/1"))
        return dict(key=key, manifest=manifest)

    def member(self, key):
        members = self.keys[key].members
        unverified = [name for name, each in members.items() if not each.verified_at]
        if not members or self.chance(0.05):
            return f"{self.random.randint(1, 9)}/0"
        return self.one_of(*(unverified if unverified and self.chance(0.4) else members))

    def restore_record(self):
        key = self.key_with("sets")
        k, name = self.keys[key], self.member(key)
        generation = k.sets[k.members[name].set_name].generation if name in k.members else 1
        millis = FIRST_MILLIS + self.random.randrange(8)
        return dict(key=key, verification=Verification(name, generation + self.chance(0.03), millis))

    def restore_fail(self):
        key = self.key_with("sets")
        failed_at = from_millis(FIRST_MILLIS + self.random.randrange(5)) + self.one_of(0, 0, -1, 1) * INSTANT
        detail = self.one_of(None, "bad checksum")
        return dict(key=key, checkpoint_id=self.member(key), failed_at=failed_at, detail=detail)

    def set_retire(self):
        key = self.admin_key()
        return dict(key=key, checkpoint_set_id=self.one_of("set-1", *self.keys[key].sets))

    def set_latest_restorable(self):
        return dict(key=self.key())
