"""Nothing that a kept manifest needs is retired, and the newest sound, verified ones stay."""

from dataclasses import dataclass


@dataclass
class Manifest:
    parent: str | None
    # It was stored between these two times of the server's clock.
    began: int
    ended: int
    # The report that counts is the greatest (tested_at, failed).
    report: tuple = ()

    def state(self):
        return "stored" if not self.report else "failed" if self.report[1] else "verified"


class Manifests:
    def __init__(self, findings):
        self.findings = findings
        self.kept = {}  # oldest first
        self.retired = set()

    def play(self, method, call):
        event = method(self, call)
        sound, proven = self.sound()
        latest = (sound[-1] if sound else None, proven[-1] if proven else None)
        self.findings.refuse((call["latest"], call["proven"]) != latest, "wrong_latest")
        needed = self.with_ancestors(sound[-1:])
        lineage = [name for name in self.kept if name in needed]
        self.findings.refuse(call.get("lineage", []) != lineage, "wrong_lineage")
        return event

    def sound(self):
        """The sound ones, and those of them that are verified."""
        sound = {None: None}
        for name, manifest in self.kept.items():
            if manifest.parent in sound and manifest.state() != "failed":
                sound[name] = manifest
        del sound[None]
        return list(sound), [name for name in sound if sound[name].state() == "verified"]

    def with_ancestors(self, names):
        needed = set(names)
        for name in reversed(self.kept):
            if name in needed and self.kept[name].parent:
                needed.add(self.kept[name].parent)
        return needed

    def restoring_before(self, window):
        sound, proven = ([name for name in names if name not in window] for names in self.sound())
        return set((proven or sound)[-1:])

    def put(self, call):
        name, parent = call["id"], call.get("parent")
        due = None if name in self.retired else "replayed" if name in self.kept else "stored"
        self.findings.refuse(call["result"] != due, "wrong_put")
        self.findings.refuse(parent and parent not in self.kept, "needed_manifest_retired")
        self.kept.setdefault(name, Manifest(parent, call["began"], call["ended"]))

    def report(self, call):
        manifest, report = self.kept.get(call["id"]), (call["tested_at"], not call["ok"])
        self.findings.refuse(not manifest, "wrong_report")
        if not manifest or report <= manifest.report:
            return None
        manifest.report = report
        return None if call["ok"] else {"manifest_id": call["id"]}

    def expire(self, call):
        sound, proven = self.sound()
        age, retired = round(call["older_than"] * 1e6), call["result"]
        young = {name for name, manifest in self.kept.items() if manifest.began > call["ended"] - age}
        maybe_young = {name for name, manifest in self.kept.items() if manifest.ended >= call["began"] - age}
        since_proven = list(self.kept)[list(self.kept).index(proven[-1]) :] if proven else self.kept
        chosen = {*sound[-call["keep_last"] :], *proven[-call["keep_last"] :], *young}
        chosen |= set(since_proven) - set(sound)
        # The one that restores the start of the window. The clock leaves a doubt where that is.
        chosen |= self.restoring_before(maybe_young) & self.restoring_before(young)
        maybe_young |= self.restoring_before(maybe_young) | self.restoring_before(young)
        staying = set(self.kept) - set(retired)

        self.findings.refuse(self.with_ancestors(chosen | staying) != staying, "needed_manifest_retired")
        self.findings.refuse(not staying <= self.with_ancestors(chosen | maybe_young), "wrong_expiry")
        self.findings.refuse(
            retired != [name for name in reversed(self.kept) if name not in staying], "wrong_expiry"
        )
        if retired and staying - chosen - maybe_young:
            self.findings.saw("an expiry that kept an old ancestor")
        self.kept = {name: manifest for name, manifest in self.kept.items() if name in staying}
        self.retired.update(retired)
        return {"retired": len(retired)} if retired else None

    def compare(self, shown):
        """Each row has the id, the state, the parent and the id in the document."""
        sound, _ = self.sound()
        kept = [
            [
                name,
                each.state() if name in sound or each.state() == "failed" else "unsound",
                each.parent,
                name,
            ]
            for name, each in self.kept.items()
        ]
        retired = {name for name, state, _, _ in shown if state == "retired"}
        others = [row for row in shown if row[0] not in retired]
        self.findings.refuse((others, retired) != (kept, self.retired), "wrong_manifests")
