"""Drops and prune, with what they and events need of chains, cuts, grants and migrations."""

from typing import NamedTuple

from .items import Items
from .key import Key
from .outcomes import Outcome, check_optional_token, covers, refuse_if

OUTLIVES_A_DROP = (
    "exists fence leased voided next_token_above peak aborts last_revision chain_length last_event events"
    " forgotten is_under_pause progress idle_calls passed_fence"
)
MET_BY_A_DROP = (
    "leased source cursor commits aborts revisions items manifests sets retired_sets cuts chain_length"
)


class Cut(NamedTuple):
    complete: bool
    day: int


class Operations(Items):
    def key_drop(self, key):
        k = self.administered(key)
        k.void_token()
        kept = k.copy()
        kept.move(0, None)
        self.keys[key] = Key(
            has_own_pause=True,
            dropped=True,
            **{name: getattr(kept, name) for name in OUTLIVES_A_DROP.split()},
        )
        self.record(key, "key_drop")
        return Outcome(
            ", ".join(["dropped"] + [f"with {name}" for name in MET_BY_A_DROP.split() if getattr(k, name)])
        )

    def prune(self, older_than, keep_last, max_rows):
        """The sum over calls until one returns 0."""
        removed = dict.fromkeys(["commits", "revisions", "events", "items", "documents", "cuts"], 0)
        for k in self.keys.values():
            for history in "commits", "revisions", "events":
                rows = getattr(k, history)
                young = tuple(row for row in rows[:-keep_last] if not self.is_older(row.day, older_than))
                setattr(k, history, young + rows[-keep_last:])
                removed[history] += len(rows) - len(getattr(k, history))

            items = {name: item for name, item in k.items.items() if not self.has_expired(item)}
            kept_cuts = (
                sorted(k.cuts)[-keep_last:] + [at for at in sorted(k.cuts) if k.cuts[at].complete][-1:]
            )
            cuts = {
                at: cut
                for at, cut in k.cuts.items()
                if at in kept_cuts or not self.is_older(cut.day, older_than)
            }
            emptied = {
                name: each._replace(pruned=True)
                for name, each in k.manifests.items()
                if each.state == "retired" and not each.pruned and self.is_older(each.retired_day, older_than)
            }
            removed["items"] += len(k.items) - len(items)
            removed["cuts"] += len(k.cuts) - len(cuts)
            removed["documents"] += len(emptied)
            k.items, k.cuts, k.manifests = items, cuts, k.manifests | emptied
        rules = [what for what, count in removed.items() if count]
        return Outcome(", ".join(rules) or "nothing", sum(removed.values()))

    def chain_append(self, key, manifest, fencing_token):
        check_optional_token(fencing_token)
        k = self.keys[key]
        k.guard(fencing_token)
        k.chain_length += 1
        return Outcome("appended", k.chain_length - 1)

    def cut_put(self, key, cut):
        k, epoch, complete = self.keys[key], cut.value["epoch"], cut.value["status"] == "complete"
        refuse_if(k.dropped, "KP008", "dropped")
        if epoch in k.cuts:
            refuse_if(k.cuts[epoch].complete != complete, "KP004", "other content")
            return Outcome("replayed", "replayed")
        k.exists, k.cuts = True, k.cuts | {epoch: Cut(complete, self.day)}
        return Outcome("paused" if k.paused else "stored", "stored")

    def grant_access(self, role_name, level, prefix):
        if self.grants.get((role_name, prefix)) == level:
            return Outcome("as it was")
        self.grants = self.grants | {(role_name, prefix): level}
        self.record(prefix, "grant_access", dict(role_name=role_name, level=level, prefix=prefix))
        return Outcome("granted")

    def revoke_access(self, role_name, prefix):
        own = [granted for role, granted in self.grants if role == role_name]
        removed = {(role_name, granted) for granted in own if covers(prefix, granted)}
        has_wider = any(granted != prefix and covers(granted, prefix) for granted in own)
        if not removed:
            refuse_if(has_wider, "22023", "a wider grant")
            return Outcome("no such grant", warns=True)
        self.grants = {grant: level for grant, level in self.grants.items() if grant not in removed}
        self.record(prefix, "revoke_access", dict(role_name=role_name, prefix=prefix))
        return Outcome("revoked" if removed == {(role_name, prefix)} else "narrower ones", warns=has_wider)

    def migration_register(self, owner, from_version, step):
        if self.steps.get((owner, from_version)) == step:
            return Outcome("as it was")
        self.steps = self.steps | {(owner, from_version): step}
        self.record(
            "", "migration_register", dict(owner=owner, from_version=from_version), step.split("(")[0]
        )
        return Outcome("registered")
