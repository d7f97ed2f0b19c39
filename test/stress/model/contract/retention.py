"""What may go: tags, holds, plans, retirement, and the files that only retired manifests name."""

from datetime import datetime, timedelta, timezone

from .manifests import FileList, Manifests, is_sound, newest_first, newest_sound, unretired
from .outcomes import Outcome, check_id, refuse_if
from .policy import Backup, plan

FAULTY_POLICIES = [
    {},
    {"timezone": "UTC"},
    {"dayly": 7},
    {"last": 0},
    {"within": "14"},
    {"best": {"tag": "x"}},
    [1],
]


def check_policy(policy):
    refuse_if(policy.value in FAULTY_POLICIES, "22023", "faulty policy")
    return policy.value


def change(k, name, **fields):
    k.manifests = k.manifests | {name: k.manifests[name]._replace(**fields)}


class Retention(Manifests):
    def manifest_tag(self, key, manifest_id, tags):
        refuse_if(not isinstance(tags.value, dict), "22023", "no object")
        k = self.keys[key]
        old = unretired(k, manifest_id).tags
        new = {name: value for name, value in (old | tags.value).items() if value is not None}
        change(k, manifest_id, tags=new)
        return Outcome("removing" if old.keys() - new.keys() else "merging" if old else "first")

    def manifest_hold(self, key, manifest_id, reason, until):
        """A hold with an end lasts for the rest of its day, and each has a later end than the one before."""
        check_id(reason)
        refuse_if(until and until < datetime.now(timezone.utc), "22023", "over already")
        k = self.keys[key]
        holds = unretired(k, manifest_id).holds
        if reason in holds and holds[reason] is None:
            return Outcome("not shortened")
        change(k, manifest_id, holds=holds | {reason: until and self.day})
        self.record(key, "manifest_hold", dict(reason=reason), manifest_id)
        return Outcome("extended" if reason in holds else "another" if holds else "first")

    def manifest_release(self, key, manifest_id, reason):
        k = self.administered(key)
        holds = unretired(k, manifest_id).holds
        refuse_if(reason not in holds, "22023", "no such hold")
        change(k, manifest_id, holds={each: day for each, day in holds.items() if each != reason})
        self.record(key, "manifest_release", dict(reason=reason), manifest_id)
        return Outcome("one of several" if len(holds) > 1 else "the last")

    def plan(self, k, policy):
        backups = [
            Backup(
                name,
                m.taken_at,
                sound,
                sound and m.state == "verified",
                m.parent,
                m.is_held(self.day),
                m.tags,
            )
            for name in newest_first(k)
            if (m := k.manifests[name]).state != "retired"
            for sound in [is_sound(k, name)]
        ]
        return plan(backups, policy, self.today + timedelta(seconds=1))

    def manifest_plan(self, key, policy):
        reasons = self.plan(self.keys[key], check_policy(policy))
        rules = {each[0] if each else "not kept" for each in reasons.values()}
        rows = [(name, bool(each), " ".join(each)) for name, each in reasons.items()]
        return Outcome(", ".join(sorted(rules)) or "none", rows)

    def release_files(self, key, names):
        manifests = [self.keys[key].manifests[name] for name in names]
        self.released += tuple(
            FileList(each.files_key or key, each.files, self.day)
            for each in manifests
            if each.files is not None
        )

    def retire(self, key, names, call):
        k = self.keys[key]
        rules = sorted({f"retiring a {k.manifests[name].state} one" for name in names})
        self.release_files(key, names)
        for name in names:
            change(k, name, retired_day=self.day, holds={})
        if names:
            self.record(key, call, dict(retired=len(names)))
        return rules or ["nothing"]

    def manifest_retire(self, key, manifest_ids, policy):
        rules = check_policy(policy) if policy else {}
        k = self.administered(key)
        k.check_running()
        refuse_if(set(manifest_ids or ()) - k.manifests.keys(), "22023", "unknown")
        reasons = self.plan(k, rules)
        names = reasons.keys() & set(manifest_ids or ())
        refuse_if(any("held" in reasons[name] for name in names), "22023", "held")
        refuse_if(policy and any(reasons[name] for name in names), "22023", "kept by the policy")
        refuse_if(names & set((newest_sound(k, True) or newest_sound(k))[:1]), "22023", "the newest")
        refuse_if(
            any(k.manifests[name].parent in names for name in reasons.keys() - names), "22023", "needed"
        )
        again = ["retired before"] * bool(set(manifest_ids or ()) - names)
        return Outcome(", ".join(self.retire(key, names, "manifest_retire") + again), len(names))

    def manifest_expire(self, key, older_than, keep_last):
        refuse_if(keep_last < 1 or older_than < timedelta(0), "22023", "bad limit")
        k = self.administered(key)
        k.check_running()
        reasons = self.plan(k, {"within": f"{older_than.total_seconds()} seconds", "last": keep_last})
        names = [name for name, each in reasons.items() if not each]
        rules = sorted({f"keeping {each[0]}" for each in reasons.values() if each})
        rules += self.retire(key, names, "manifest_expire")
        return Outcome(", ".join(rules), [(name, k.manifests[name].doc) for name in names])

    def key_drop(self, key):
        k = self.administered(key)
        refuse_if(any(each.is_held(self.day) for each in k.manifests.values()), "22023", "held")
        self.release_files(key, [name for name, each in k.manifests.items() if each.state != "retired"])
        return super().key_drop(key)

    def users_of(self, files_key):
        """The keys that use these files."""
        users = {name: k for name, k in self.keys.items() if name == files_key or files_key in k.files_keys}
        is_known = any(k.exists for k in users.values())
        is_known |= files_key in [each[0] for each in (*self.released, *self.condemned)]
        refuse_if(not is_known, "22023", "unknown")
        return users

    def files_expire(self, files_key, older_than):
        refuse_if(older_than < timedelta(0), "22023", "bad limit")
        needed, shared = set(), set()
        for key, k in self.users_of(files_key).items():
            for each in k.manifests.values():
                if each.state != "retired":
                    refuse_if(each.files is None, "22023", "a manifest without files")
                    if (each.files_key or key) == files_key:
                        (needed if key == files_key else shared).update(each.files)

        lists = [each for each in self.released if each.files_key == files_key]
        due = [each for each in lists if self.is_older(each.day, older_than)]
        recent = {file for each in lists if each not in due for file in each.files}
        candidates = {file for each in due for file in each.files}
        unused = candidates - needed - shared - recent
        self.released = tuple(each for each in self.released if each not in due)
        listed = {
            file for (of, file), forgotten in self.condemned.items() if of == files_key and not forgotten
        }
        self.condemned = self.condemned | {(files_key, file): False for file in unused}
        if unused:
            self.record(files_key, "files_expire", dict(condemned=len(unused)))
        rules = {
            "condemning": unused,
            "sparing a needed one": candidates & needed,
            "sparing a shared one": candidates & shared,
            "waiting": recent,
            "listing again": listed,
        }
        return Outcome(", ".join(rule for rule in rules if rules[rule]) or "nothing", sorted(listed | unused))

    def files_forget(self, files_key, files):
        self.users_of(files_key)
        named = {(files_key, file) for file in files or ()}
        refuse_if(named - self.condemned.keys(), "22023", "not condemned")
        count = sum(not self.condemned[each] for each in named)
        self.condemned = self.condemned | dict.fromkeys(named, True)
        return Outcome("again" if count < len(named) else "forgotten" if count else "nothing", count)
