"""A user's own checkpoints: which is the newest that restores, and what it needs."""

from datetime import datetime, timezone
from typing import NamedTuple

from .json_values import fingerprint
from .outcomes import DAY, Outcome, check_id, check_optional_token, refuse_if
from .state import State

USER_KIND, USER_SCHEMA = "public.step", '{"required": ["step"]}'

# Enough to tell the histories' documents apart.
KINDS = {
    USER_KIND: lambda doc: not isinstance(doc, dict) or "step" in doc,
    "storage_identity": lambda doc: isinstance(doc, dict) and doc.keys() == {"volumeId", "walGeneration"},
}


# The model's clock starts here. That is later than any time that a history gives, but for FUTURE.
FIRST_DAY = datetime(2100, 1, 1, tzinfo=timezone.utc)
FUTURE = datetime(9000, 1, 1, tzinfo=timezone.utc)


class FileList(NamedTuple):
    files_key: str
    files: frozenset
    day: int  # of its release


class Report(NamedTuple):
    tested_at: datetime
    failed: bool
    detail: str | None


class Manifest(NamedTuple):
    doc: object
    kind: str | None
    parent: str | None
    taken_at: datetime
    files: frozenset | None = None
    files_key: str | None = None
    tags: dict = {}
    holds: dict = {}  # the last day of each, or None
    report: Report | None = None
    retired_day: int | None = None
    pruned: bool = False

    @property
    def state(self):
        if self.retired_day is not None:
            return "retired"
        return "stored" if not self.report else "failed" if self.report.failed else "verified"

    @property
    def given_time(self):
        return self.taken_at if self.taken_at < FIRST_DAY else None

    def is_held(self, day):
        return any(last_day in (None, day) for last_day in self.holds.values())


def lineage(k, name):
    """From the manifest down to its base."""
    while name is not None:
        yield name
        name = k.manifests[name].parent


def is_sound(k, name):
    return all(k.manifests[each].state in ("stored", "verified") for each in lineage(k, name))


def newest_first(k):
    return sorted(k.manifests, key=lambda name: k.manifests[name].taken_at)[::-1]


def newest_sound(k, verified=False):
    names = [name for name in newest_first(k) if is_sound(k, name)]
    return [name for name in names if not verified or k.manifests[name].state == "verified"]


def unretired(k, name, what=""):
    refuse_if(name not in k.manifests, "22023", f"unknown{what}")
    refuse_if(k.manifests[name].state == "retired", "22023", f"retired{what}")
    return k.manifests[name]


class Manifests(State):
    released = ()  # the lists of files that files_expire has yet to deal with
    condemned = {}  # by files_key and name, whether it is forgotten

    @property
    def today(self):
        return FIRST_DAY + self.day * DAY

    def with_files(self, key, manifest, files, files_key):
        k, files_key = self.keys[key], files_key or manifest.files_key
        refuse_if(
            any((files_key or key, file) in self.condemned for file in files or ()), "KP004", "condemned"
        )
        k.files_keys |= {files_key}
        return manifest._replace(files=None if files is None else frozenset(files), files_key=files_key)

    def replay_files(self, key, manifest_id, files, files_key):
        """Whether that added them."""
        k = self.keys[key]
        known = k.manifests[manifest_id]
        is_adding = files is not None and known.files is None
        is_other = files_key not in (None, known.files_key or key)
        refuse_if(is_other and (known.files_key or not is_adding), "KP004", "other files_key")
        if is_adding:
            k.manifests = k.manifests | {manifest_id: self.with_files(key, known, files, files_key)}
        else:
            refuse_if(files is not None and set(files) != known.files, "KP004", "other files")
        return is_adding

    def manifest_put(self, key, manifest_id, doc, kind, fencing_token, parent_id, taken_at, files, files_key):
        check_id(manifest_id)
        check_optional_token(fencing_token)
        if kind is not None:
            refuse_if(kind not in KINDS, "22023", "unknown kind")
            refuse_if(not KINDS[kind](doc.value), "23514", "invalid")
        refuse_if(taken_at == FUTURE, "22023", "in the future")
        k = self.keys[key]
        k.guard(fencing_token)
        if known := k.manifests.get(manifest_id):
            refuse_if(known.pruned, "KP004", "pruned")
            refuse_if(known.state == "retired", "KP004", "retired")
            refuse_if(fingerprint(known.doc) != fingerprint(doc.value), "KP004", "other content")
            refuse_if(known.kind != kind, "KP004", "other kind")
            refuse_if(known.parent != parent_id, "KP004", "other parent")
            refuse_if(taken_at not in (None, known.taken_at), "KP004", "other time")
            if self.replay_files(key, manifest_id, files, files_key):
                return Outcome("adding files", "replayed")
            return Outcome("replayed" if repr(known.doc) == repr(doc.value) else "respelled", "replayed")
        rule = "base"
        if parent_id is not None:
            parent = unretired(k, parent_id, " parent")
            refuse_if(taken_at and taken_at < parent.taken_at, "22023", "before its parent")
            rule = "on a sound parent" if is_sound(k, parent_id) else "on an unsound parent"
        manifest = Manifest(doc.value, kind, parent_id, taken_at or self.today)
        k.manifests = k.manifests | {manifest_id: self.with_files(key, manifest, files, files_key)}
        return Outcome(rule, "stored")

    def manifest_report(self, key, manifest_id, ok, tested_at, detail):
        check_id(manifest_id)
        refuse_if(tested_at == FUTURE, "22023", "in the future")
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
        newer = [k.manifests[name].state for name in newest_first(k)[: newest_first(k).index(sound[0])]]
        if "verified" in newer or ("stored" in newer and not verified):
            rule = "past a failed ancestor"
        else:
            rule = "past a failure" if "failed" in newer else "verified" if verified else "sound"
        return Outcome(rule, [(sound[0], k.manifests[sound[0]].kind, k.manifests[sound[0]].doc)])

    def manifest_at(self, key, at, verified):
        k = self.keys[key]
        sound = newest_sound(k, verified)
        for name in sound:
            if (manifest := k.manifests[name]).taken_at <= at:
                rule = (
                    "exactly"
                    if manifest.taken_at == at
                    else "the newest"
                    if name == sound[0]
                    else "an older one"
                )
                return Outcome(rule, [(name, manifest.kind, manifest.doc)])
        return Outcome("none", [])

    def manifest_lineage(self, key, manifest_id):
        check_id(manifest_id)
        k = self.keys[key]
        unretired(k, manifest_id)
        rows = [(name, k.manifests[name].doc) for name in lineage(k, manifest_id)][::-1]
        return Outcome("a base" if len(rows) == 1 else "two" if len(rows) == 2 else "deeper", rows)
