"""Compares every view with what the model says that it shows."""

from calls.guards import TABLES
from contract.bookmarks import WATERMARK_OWNER
from contract.health import lag_of, state_of
from contract.json_values import fingerprint, text_of
from contract.manifests import is_sound
from contract.sets import is_restorable
from server import Disagreement, require


def status(k):
    revision = k.last_revision if k.bookmark else None
    row = k.holder, k.live, k.position or None, revision, k.chain_length, k.source, k.paused
    watermark = k.bookmark.data if k.bookmark and k.bookmark.owner == WATERMARK_OWNER else None
    health = k.source_end, lag_of(k), k.last_error, k.last_error is not None, state_of(k)
    return [(*row, watermark, *health)] if k.is_listed else []


def commits(k):
    for c in k.commits:
        payload_bytes = sum(len(entry.payload or b"") for entry in c.entries)
        yield c.target, c.predecessor, c.fingerprint, len(c.entries), payload_bytes


def manifests(k):
    for name, m in k.manifests.items():
        tested_at, _, detail = m.report or (None, None, None)
        sound = is_sound(k, name)
        state = m.state if sound or m.state in ("failed", "retired") else "unsound"
        report = state, sound, m.given_time, m.tags, tested_at, detail, m.state == "retired"
        yield name, m.kind, m.parent, fingerprint(m.doc), *report, m.pruned, None if m.pruned else m.doc


# For each view: its columns after the key, the order of a key's rows, and those rows.
VIEWS = {
    "status": (
        "holder, lease_live, checkpoint_id, bookmark_revision, chain_length, source, paused, watermark,"
        " source_end, lag, last_error, last_error_at IS NOT NULL, state",
        "2",
        status,
    ),
    "cursors": (
        "checkpoint_id, namespace",
        "2",
        lambda k: [(k.position, k.namespace and k.namespace.document())] if k.cursor else [],
    ),
    "commits": ("checkpoint_id, predecessor_id, fingerprint, entry_count, payload_bytes", "2", commits),
    "commit_entries": (
        "checkpoint_id, participant_id, payload",
        "2, 3",
        lambda k: [entry for commit in k.commits for entry in commit.entries],
    ),
    "aborts": (
        "checkpoint_id, entry_count",
        "2",
        lambda k: [(at, len(k.aborts[at])) for at in sorted(k.aborts)],
    ),
    "bookmarks": (
        "revision, owner, schema_version, data",
        "2",
        lambda k: [(k.last_revision, *k.bookmark)] if k.bookmark else [],
    ),
    "bookmark_history": (
        "revision, written_by, deleted, owner, schema_version, data",
        "2",
        lambda k: [(r.number, r.role, not r.bookmark, *(r.bookmark or [None] * 3)) for r in k.revisions],
    ),
    "items": (
        "item, digest, date_part('epoch', expires_at - claimed_at)",
        'item COLLATE "C"',
        lambda k: [(name, i.digest, i.ttl and i.ttl.total_seconds()) for name, i in sorted(k.items.items())],
    ),
    "manifests": (
        "manifest_id, kind, parent_id, fingerprint, state, sound, nullif(taken_at, stored_at), tags,"
        " reported_at, detail, retired_at IS NOT NULL, doc IS NULL, doc",
        "seq",
        manifests,
    ),
    "checkpoint_sets": (
        "checkpoint_set_id, restorable",
        "2",
        lambda k: [(name, is_restorable(k, name)) for name in sorted(k.sets)],
    ),
    "checkpoint_members": (
        "checkpoint_id, checkpoint_set_id, verified_at",
        "2",
        lambda k: [(name, m.set_name, m.verified_at) for name, m in sorted(k.members.items())],
    ),
    "chain_entries": ("seq", "2", lambda k: [(seq,) for seq in range(k.chain_length)]),
    "cuts": ("epoch, complete", "2", lambda k: [(at, cut.complete) for at, cut in sorted(k.cuts.items())]),
    "events": ("event_id, event, role_name, reason", "2", lambda k: [event[:4] for event in k.events]),
}


def compare_keyless_views(model, connection):
    guards = [(table, *each) for table, guard in model.guards.items() for each in guard.items()]
    expectations = {
        "SELECT target::text, prefix, require FROM ckpt.guards": guards,
        "SELECT prefix FROM ckpt.pauses": [(prefix,) for prefix in model.pauses],
        "SELECT role_name::text, prefix, level FROM ckpt.grants": [
            (*at, level) for at, level in model.grants.items()
        ],
        **{f"SELECT count(*) FROM {table}": [(model.rows.get(table, 0),)] for table in TABLES},
    }
    for query, expected in expectations.items():
        found = sorted(connection.query(query))
        require(found == sorted(expected), query, sorted(expected), found)


def compare_views(model, connection):
    compare_keyless_views(model, connection)
    keys = sorted(model.keys.items())
    for view, (columns, order, rows_of) in VIEWS.items():
        expected = [(name, *row) for name, k in keys for row in rows_of(k)]
        found = connection.query(f"SELECT key, {columns} FROM ckpt.{view} ORDER BY key, {order}")
        if found != expected:
            missing = [row for row in expected if row not in found]
            extra = [row for row in found if row not in expected]
            if not missing and not extra:
                raise Disagreement(f"the order of {view}", expected, found)
            raise Disagreement(f"the rows of {view} that only one side has", missing, extra)

    held = [(key, name) for key, k in keys for name, m in k.manifests.items() if m.is_held(model.day)]
    found = connection.query("SELECT key, manifest_id FROM ckpt.manifests WHERE held ORDER BY key, seq")
    require(found == held, "the held manifests", held, found)

    details = connection.query("SELECT detail FROM ckpt.events ORDER BY key, event_id")
    for event, (detail,) in zip([event for _, k in keys for event in k.events], details):
        has_all = isinstance(detail, dict) and detail.items() >= event.fields.items()
        require(has_all and (event.subject or "") in text_of(detail), "the detail of an event", event, detail)
