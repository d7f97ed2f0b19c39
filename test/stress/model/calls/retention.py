"""Calls that decide which manifests and files go."""

from datetime import datetime, timedelta, timezone
from decimal import Decimal

from contract.json_values import Json
from contract.outcomes import LONG
from contract.policy import PERIODS
from contract.retention import FAULTY_POLICIES

from .chooser import AGES, BAD_IDS, SELDOM_KEY, longest_id
from .manifests import SHARED_FILES, ManifestCalls

HOLD_REASONS = ["audit", "Klage", longest_id("reason")]


class RetentionCalls(ManifestCalls):
    def manifest_tag(self):
        key = self.key_with("manifests")
        loss = self.one_of(None, "NaN", 1, 2, Decimal("1.0"), Decimal("0.5"), -3)
        tags = self.one_of({"loss": loss}, {"loss": loss, "note": [None]}, {"note": None})
        return self.spoiled(dict(key=key, manifest_id=self.known_id(key), tags=Json(tags)), tags=[Json([1])])

    def held_id(self, key, probability):
        held = [name for name, each in self.keys[key].manifests.items() if each.holds]
        return self.one_of(*held) if held and self.chance(probability) else self.known_id(key)

    def manifest_hold(self):
        key, now = self.key_with("manifests"), datetime.now(timezone.utc)
        hold = dict(reason=self.one_of(*HOLD_REASONS), until=self.one_of(None, now + LONG, now + LONG))
        arguments = dict(key=key, manifest_id=self.held_id(key, 0.5), **hold)
        return self.spoiled(arguments, reason=BAD_IDS, until=[now - LONG])

    def manifest_release(self):
        key = self.key_with("manifests") if self.chance(0.85) else self.admin_key()
        name = self.held_id(key, 0.9)
        known = self.keys[key].manifests.get(name)
        return dict(key=key, manifest_id=name, reason=self.one_of(*(known and known.holds or HOLD_REASONS)))

    def policy(self, key):
        """The model knows the hour only of a manifest that was given its time."""
        ages = [f"{age.total_seconds():f} seconds" for age in AGES]
        best = {"tag": "loss", self.one_of("lowest", "highest"): self.one_of(1, 2)}
        rules = [{"last": self.one_of(1, 2, 4)}, {"within": self.one_of(*ages)}]
        rules.append({"best": best | self.one_of({}, {"wait": self.one_of(*ages)})})
        if all(each.given_time or each.state == "retired" for each in self.keys[key].manifests.values()):
            zone = self.one_of({}, {"timezone": "Asia/Kolkata"})
            rules += [{rule: self.one_of(1, 2, 3)} | zone for rule in PERIODS]
        return self.one_of(*rules) | self.one_of({}, self.one_of(*rules))

    def manifest_plan(self):
        key = self.key_with("manifests")
        arguments = dict(key=key, policy=Json(self.policy(key)))
        return self.spoiled(arguments, policy=[Json(each) for each in FAULTY_POLICIES])

    def manifest_retire(self):
        key = self.key_with("manifests") if self.chance(0.8) else self.admin_key()
        policy = self.policy(key)
        names = [name for name, reasons in self.catalog.plan(self.keys[key], policy).items() if not reasons]
        if self.chance(0.5):
            names = self.one_of(names, names[1:], []) + [self.held_id(key, 0.2)]
        arguments = dict(key=key, manifest_ids=names or None, policy=self.one_of(None, Json(policy)))
        return self.spoiled(arguments, policy=[Json(each) for each in FAULTY_POLICIES])

    def files_key(self):
        released = [each.files_key for each in self.catalog.released]
        return self.one_of(SHARED_FILES, SELDOM_KEY, self.key_with("manifests"), *released[-4:])

    def files_expire(self):
        arguments = dict(files_key=self.files_key(), older_than=self.one_of(timedelta(0), *AGES))
        return self.spoiled(arguments, older_than=[-LONG])

    def files_forget(self):
        files_key, file = self.one_of((self.files_key(), "absent"), *self.catalog.condemned)
        return dict(files_key=files_key, files=self.one_of(None, [file], [file, file], [file, self.file()]))
