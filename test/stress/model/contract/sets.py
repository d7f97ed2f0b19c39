"""Checkpoint sets: verified, failed and retired."""

from datetime import datetime, timedelta, timezone
from typing import NamedTuple

from .outcomes import Outcome, refuse_if
from .state import State

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


class Member(NamedTuple):
    set_name: str
    verified_at: datetime | None = None
    counts_after: datetime = EPOCH


def from_millis(millis):
    return EPOCH + timedelta(milliseconds=millis)


def is_restorable(k, name):
    return all(k.members[checkpoint].verified_at for checkpoint in k.sets[name].checkpoints)


def newest_restorable(k):
    restorable = [each for each in k.sets.values() if is_restorable(k, each.name)]
    return (
        max(restorable, key=lambda each: (each.created_millis, each.generation)).name if restorable else None
    )


class Sets(State):
    def set_register(self, key, manifest):
        k = self.keys[key]
        k.guard(manifest.token)
        refuse_if(manifest.name in k.retired_sets, "KP004", "retired")
        if manifest.name in k.sets:
            refuse_if(k.sets[manifest.name] != manifest, "KP004", "other content")
            return Outcome("replayed", "replayed")
        refuse_if(k.members.keys() & manifest.checkpoints, "KP004", "checkpoint in use")
        k.sets = k.sets | {manifest.name: manifest}
        k.members = k.members | dict.fromkeys(manifest.checkpoints, Member(manifest.name))
        k.chain_length += 1
        return Outcome("registered", "registered")

    def set_latest_restorable(self, key):
        name = newest_restorable(self.keys[key])
        return Outcome("restorable" if name else "none", name)

    def restore_record(self, key, verification):
        k = self.keys[key]
        member, at = k.members.get(verification.checkpoint), from_millis(verification.millis)
        refuse_if(
            not member or k.sets[member.set_name].generation != verification.generation, "22023", "unknown"
        )
        if at <= member.counts_after:
            return Outcome("before the failure" if at < member.counts_after else "at the failure")
        if member.verified_at and at <= member.verified_at:
            return Outcome("late")
        k.members = k.members | {verification.checkpoint: member._replace(verified_at=at)}
        return Outcome("verified" if member.counts_after == EPOCH else "verified again")

    def restore_fail(self, key, checkpoint_id, failed_at, detail):
        k = self.keys[key]
        member = k.members.get(checkpoint_id)
        refuse_if(not member, "22023", "unknown")
        # Verifications are in whole milliseconds, so a failure's further digits change nothing.
        failed_at -= (failed_at - EPOCH) % timedelta(milliseconds=1)
        failed = Member(
            member.set_name, None, max(member.counts_after, failed_at, member.verified_at or EPOCH)
        )
        if failed == member:
            return Outcome("as it was")
        if is_restorable(k, member.set_name):
            rule = "of a restorable set"
        elif member.verified_at:
            rule = "before the verification" if failed_at < member.verified_at else "withdrawing"
        else:
            rule = "unverified"
        k.members = k.members | {checkpoint_id: failed}
        self.record(key, "restore_fail", subject=checkpoint_id)
        return Outcome(rule)

    def set_retire(self, key, checkpoint_set_id):
        k = self.administered(key)
        k.check_running()
        refuse_if(checkpoint_set_id not in k.sets, "22023", "unknown")
        refuse_if(checkpoint_set_id == newest_restorable(k), "22023", "newest restorable")
        rule = "restorable" if is_restorable(k, checkpoint_set_id) else "not restorable"
        k.sets = {name: each for name, each in k.sets.items() if name != checkpoint_set_id}
        k.members = {name: each for name, each in k.members.items() if each.set_name != checkpoint_set_id}
        k.retired_sets |= {checkpoint_set_id}
        self.record(key, "set_retire", subject=checkpoint_set_id)
        return Outcome(rule)
