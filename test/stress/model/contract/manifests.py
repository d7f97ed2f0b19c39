"""A user's own checkpoints: which is the newest that restores, what it needs, and what may go."""

from datetime import datetime, timedelta
from typing import NamedTuple

from .json_values import fingerprint
from .outcomes import Outcome, check_id, check_optional_token, refuse_if
from .state import State

USER_KIND, USER_SCHEMA = "public.step", '{"required": ["step"]}'

# Enough to tell the histories' documents apart.
KINDS = {
    USER_KIND: lambda doc: not isinstance(doc, dict) or "step" in doc,
    "storage_identity": lambda doc: isinstance(doc, dict) and doc.keys() == {"volumeId", "walGeneration"},
}


class Report(NamedTuple):
    tested_at: datetime
    failed: bool
    detail: str | None


class Manifest(NamedTuple):
    doc: object
    kind: str | None
    parent: str | None
    day: int
    report: Report | None = None
    retired_day: int | None = None
    pruned: bool = False

    @property
    def state(self):
        if self.retired_day is not None:
            return "retired"
        return "stored" if not self.report else "failed" if self.report.failed else "verified"


def lineage(k, name):
    """From the manifest down to its base."""
    while name is not None:
        yield name
        name = k.manifests[name].parent


def is_sound(k, name):
    return all(k.manifests[each].state in ("stored", "verified") for each in lineage(k, name))


def newest_sound(k, verified=False):
    names = [name for name in reversed(k.manifests) if is_sound(k, name)]
    return [name for name in names if not verified or k.manifests[name].state == "verified"]


def unretired(k, name, what=""):
    refuse_if(name not in k.manifests, "22023", f"unknown{what}")
    refuse_if(k.manifests[name].state == "retired", "22023", f"retired{what}")
    return k.manifests[name]


class Manifests(State):
    def manifest_put(self, key, manifest_id, doc, kind, fencing_token, parent_id):
        check_id(manifest_id)
        check_optional_token(fencing_token)
        if kind is not None:
            refuse_if(kind not in KINDS, "22023", "unknown kind")
            refuse_if(not KINDS[kind](doc.value), "23514", "invalid")
        k = self.keys[key]
        k.guard(fencing_token)
        if known := k.manifests.get(manifest_id):
            refuse_if(known.pruned, "KP004", "pruned")
            refuse_if(known.state == "retired", "KP004", "retired")
            refuse_if(fingerprint(known.doc) != fingerprint(doc.value), "KP004", "other content")
            refuse_if(known.kind != kind, "KP004", "other kind")
            refuse_if(known.parent != parent_id, "KP004", "other parent")
            return Outcome("replayed" if repr(known.doc) == repr(doc.value) else "respelled", "replayed")
        rule = "base"
        if parent_id is not None:
            unretired(k, parent_id, " parent")
            rule = "on a sound parent" if is_sound(k, parent_id) else "on an unsound parent"
        k.manifests = k.manifests | {manifest_id: Manifest(doc.value, kind, parent_id, self.day)}
        return Outcome(rule, "stored")

    def manifest_report(self, key, manifest_id, ok, tested_at, detail):
        check_id(manifest_id)
        k = self.keys[key]
        manifest = unretired(k, manifest_id)
        old, new = manifest.report, Report(tested_at, not ok, detail)
        if old and new[:2] <= old[:2]:
            return Outcome(
                "repeated" if new[:2] == old[:2] else "late" if tested_at < old.tested_at else "tie lost"
            )
        k.manifests = k.manifests | {manifest_id: manifest._replace(report=new)}
        if not ok:
            self.record(key, "manifest_report", subject=manifest_id)
        if k.paused or (old and tested_at == old.tested_at):
            return Outcome("paused" if k.paused else "tie won")
        return Outcome(f"{manifest.state} to {k.manifests[manifest_id].state}")

    def manifest_latest(self, key, verified):
        k = self.keys[key]
        if not (sound := newest_sound(k, verified)):
            return Outcome("none", [])
        newer = [
            k.manifests[name].state for name in list(k.manifests)[list(k.manifests).index(sound[0]) + 1 :]
        ]
        if "verified" in newer or ("stored" in newer and not verified):
            rule = "past a failed ancestor"
        else:
            rule = "past a failure" if "failed" in newer else "verified" if verified else "sound"
        return Outcome(rule, [(sound[0], k.manifests[sound[0]].kind, k.manifests[sound[0]].doc)])

    def manifest_lineage(self, key, manifest_id):
        check_id(manifest_id)
        k = self.keys[key]
        unretired(k, manifest_id)
        rows = [(name, k.manifests[name].doc) for name in lineage(k, manifest_id)][::-1]
        return Outcome("a base" if len(rows) == 1 else "two" if len(rows) == 2 else "deeper", rows)

    def manifest_expire(self, key, older_than, keep_last):
        refuse_if(keep_last < 1 or older_than < timedelta(0), "22023", "bad limit")
        k = self.administered(key)
        candidates = [name for name in reversed(k.manifests) if k.manifests[name].state != "retired"]
        # The other answer of manifest_latest is the first of the newest.
        reasons = {
            "the newest": newest_sound(k)[:keep_last],
            "a young one": [
                name for name in candidates if not self.is_older(k.manifests[name].day, older_than)
            ],
            "the verified one": newest_sound(k, verified=True)[:1],
        }
        kept, rules = set(), []
        for reason, names in reasons.items():
            needed = {ancestor for name in names for ancestor in lineage(k, name)}
            rules += [f"keeping {reason}"] * bool(set(names) - kept)
            rules += [f"keeping an ancestor of {reason}"] * bool(needed - set(names) - kept)
            kept |= needed
        retired = [name for name in candidates if name not in kept]
        if not retired:
            return Outcome(", ".join(["nothing", *rules]), [])
        rules += [f"retiring a {k.manifests[name].state} one" for name in retired]
        k.manifests = k.manifests | {
            name: k.manifests[name]._replace(retired_day=self.day) for name in retired
        }
        self.record(key, "manifest_expire")
        return Outcome(", ".join(sorted(set(rules))), [(name, k.manifests[name].doc) for name in retired])
