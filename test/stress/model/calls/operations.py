"""Calls on fences and leases, and an operator's."""

from contract.json_values import Json
from contract.outcomes import INSTANT, LONG, U64_MAX

from .chooser import AGES, KEYS, PREFIXES, Chooser

STEPS = ["public.first_step(jsonb)", "public.second_step(jsonb)"]


class OperationCalls(Chooser):
    def ttl(self):
        return self.one_of(INSTANT, LONG, LONG)

    def lease_acquire(self):
        voided = [key for key in self.busy_keys if self.keys[key].voided]
        key, holder = self.one_of(self.key(), *voided), self.one_of("ann", "bob")
        return dict(key=key, holder=holder, ttl=self.ttl(), force=self.chance(0.4), timeout=self.timeout())

    def fence_check(self):
        key = self.admin_key()
        return dict(key=key, fencing_token=self.token_or_garbage(key))

    def lease_release(self):
        paused = [key for key in KEYS if self.keys[key].holder and self.keys[key].paused]
        key = self.one_of(self.key_with("holder"), self.key(), *paused)
        return dict(key=key, fencing_token=self.token_or_garbage(key))

    def lease_renew(self):
        return dict(self.lease_release(), ttl=self.ttl())

    def fence_reset(self):
        key = self.admin_key()
        token = self.one_of(None, None, None, 1, 5, U64_MAX, self.token_or_garbage(key))
        return dict(key=key, fencing_token=token)

    def leases_revoke(self):
        return dict(skip=self.one_of(0, 1000, 1_000_000_000))

    def key_pause(self):
        return dict(key=self.admin_key(), timeout=self.timeout())

    def key_resume(self):
        stopped = [key for key in KEYS if self.keys[key].has_own_pause]
        return dict(key=self.one_of(*stopped) if stopped and self.chance(0.8) else self.admin_key())

    def prefix_pause(self):
        return dict(prefix=self.one_of(self.key(), *PREFIXES, *sorted(self.pauses)), timeout=self.timeout())

    def prefix_resume(self):
        return dict(
            prefix=self.one_of(*(sorted(self.pauses) if self.pauses and self.chance(0.9) else PREFIXES))
        )

    def status_report(self):
        key = self.admin_key()
        arguments = dict(
            key=key,
            fencing_token=self.optional_token(key),
            source_end=self.one_of(None, None, 0, self.near(key, 2, 4), self.near(key, 0, 9)),
            error=self.one_of(None, None, "disk full", "Zeitüberschreitung"),
        )
        return self.spoiled(arguments, source_end=[-1, U64_MAX + 1])

    def key_drop(self):
        return dict(key=self.admin_key())

    def prune(self):
        return dict(
            older_than=self.one_of(INSTANT, *AGES),
            keep_last=self.one_of(1, 1, 2, 5),
            max_rows=self.one_of(1, 3, 10000),
        )

    def chain_append(self):
        key = self.key()
        return dict(key=key, manifest=Json("note"), fencing_token=self.optional_token(key))

    def cut_put(self):
        cut = dict(group="g", epoch=self.random.randrange(6), status=self.one_of("complete", "partial"))
        return dict(
            key=self.key(), cut=Json(cut | dict(triggered_at=1, completed_at=2, offsets={}, missing=[]))
        )

    def revoke_access(self):
        return dict(role_name="pg_monitor", prefix=self.one_of(*PREFIXES))

    def grant_access(self):
        return dict(self.revoke_access(), level=self.one_of("read", "read", "write"))

    def migration_register(self):
        return dict(owner="cdc", from_version=7, step=self.one_of(*STEPS))
