"""Watermarks, and as much of bookmarks as they are stored in."""

from typing import NamedTuple

from .json_values import text_of
from .outcomes import Outcome, check_optional_token, check_timeout, check_token, refuse_if
from .state import State
from .watermarks import compare, is_watermark, shape_of

WATERMARK_OWNER = "ckpt.watermark"


class Bookmark(NamedTuple):
    owner: str
    version: int
    data: object

    def envelope(self):
        return {"faucet_state": 1, "owner": self.owner, "schema": self.version, "data": self.data}


class Revision(NamedTuple):
    number: int
    bookmark: Bookmark | None
    role: str
    day: int


def bookmarks_differ(one, other):
    """Another spelling of a number is a difference."""
    return (one and (*one[:2], text_of(one.data))) != (other and (*other[:2], text_of(other.data)))


def check_revision(k, expected):
    refuse_if(expected not in (-1, k.last_revision if k.bookmark else 0), "KP002", "other revision")


def check_replaceable(k, owner, schema_version):
    if k.bookmark:
        refuse_if(k.bookmark.owner != owner, "KP005", "other owner")
        refuse_if(k.bookmark.version > schema_version, "KP005", "newer version")


def watermark_of(k):
    if k.bookmark is None:
        return None
    owner, version, data = k.bookmark
    refuse_if(owner != WATERMARK_OWNER, "KP005", "other owner")
    refuse_if(version != 1, "KP005", "other version")
    refuse_if(not is_watermark(data), "KP005", "no watermark")
    return data


class Bookmarks(State):
    def write_revision(self, k, bookmark):
        k.last_revision += 1
        k.revisions += (Revision(k.last_revision, bookmark, self.role, self.day),)

    def watermark_get(self, key):
        mark = watermark_of(self.keys[key])
        return Outcome("none" if mark is None else "watermark", mark)

    def watermark_advance(self, key, expected, watermark, fencing_token, timeout):
        check_token(fencing_token)
        refuse_if(watermark is None, "22004", "null watermark")
        refuse_if(not is_watermark(watermark.value), "22023", "no watermark")
        if expected:
            refuse_if(not is_watermark(expected.value), "22023", "expecting no watermark")
            order = compare(watermark.value, expected.value)
            refuse_if(order is None, "22023", "not comparable")
            refuse_if(order == 0, "22023", "equal")
            refuse_if(order < 0, "22023", "below")
        check_timeout(timeout)
        k = self.keys[key]
        k.guard(fencing_token)
        stored = watermark_of(k)
        if stored is None:
            refuse_if(expected, "KP002", "none stored")
        else:
            refuse_if(compare(stored, watermark.value) == 0, "KP002", "retry")
            refuse_if(not expected, "KP002", "expecting none")
            refuse_if(compare(stored, expected.value) is None, "KP002", "other shape")
            refuse_if(compare(stored, expected.value) != 0, "KP002", "elsewhere")
        self.write_revision(k, Bookmark(WATERMARK_OWNER, 1, watermark.value))
        if not expected:
            return Outcome("first")
        if repr(expected.value) != repr(stored):
            return Outcome("from another spelling")
        return Outcome("array" if type(stored) is list else shape_of(stored))

    def bookmark_put(self, key, owner, schema_version, data, fencing_token, expected_revision):
        check_optional_token(fencing_token)
        k = self.keys[key]
        k.guard(fencing_token)
        check_replaceable(k, owner, schema_version)
        check_revision(k, expected_revision)
        self.write_revision(k, Bookmark(owner, schema_version, data.value))
        return Outcome("stored")

    def bookmark_compare_and_put(self, key, expected, owner, schema_version, data, fencing_token):
        k = self.admit_without_creating(key, fencing_token)
        if (expected and expected.value) != (k.bookmark and k.bookmark.envelope()):
            return Outcome("another value", False)
        check_replaceable(k, owner, schema_version)
        k.exists = True
        self.write_revision(k, Bookmark(owner, schema_version, data.value))
        return Outcome("stored", True)

    def admit_without_creating(self, key, fencing_token):
        check_optional_token(fencing_token)
        k = self.keys[key]
        if k.exists or fencing_token:
            k.guard(fencing_token)
        k.check_running()
        return k

    def bookmark_delete(self, key, fencing_token, expected_revision):
        k = self.admit_without_creating(key, fencing_token)
        check_revision(k, expected_revision)
        if not k.bookmark:
            return Outcome("none")
        self.write_revision(k, None)
        return Outcome("deleted")

    def bookmark_rewind(self, key, revision, fencing_token):
        check_optional_token(fencing_token)
        k = self.administered(key)
        k.admit_rewind(fencing_token)
        old = next((kept for kept in k.revisions if kept.number == revision), None)
        refuse_if(old is None, "22023", "no such revision")
        self.record(key, "bookmark_rewind", {"from": k.last_revision, "to": revision})
        self.write_revision(k, old.bookmark)
        return Outcome("paused" if k.paused else "rewound")
