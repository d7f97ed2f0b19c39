"""Shows that each check of the journal can fail.

A scene makes a few calls on a new key. In between, a statement damages ckpt's tables, so that ckpt itself
gives a wrong answer. Where no damage can bring that about, the statement forges the journal instead.
"""

import itertools
import json

from audit import check_answers, replay_key
from findings import Findings
from requester import call, prefix_call

# No prefix that the operator may have left paused covers it.
KEY = "partition/scene"
OWN = f"key = '{KEY}'"
NEWEST = f"{OWN} AND arrival = (SELECT max(arrival) FROM journal WHERE {OWN})"
LONG_TOKEN = 2**63


def on_key(name, **arguments):
    return call(name, KEY, **arguments)


def moved(expected, target, name="cursor_advance_batch"):
    return call(name, moves=[{"key": KEY, "token": 5, "expected": expected, "target": target}])


def put(name, parent=None):
    return on_key("manifest_put", id=name, parent=parent)


def report(name, ok):
    return on_key("manifest_report", id=name, ok=ok, tested_at=1)


def update(table, assignment):
    return f"UPDATE ckpt.{table} SET {assignment} WHERE {OWN}"


def delete(table):
    return f"DELETE FROM ckpt.{table} WHERE {OWN}"


def forge(facts, rows=NEWEST):
    return f"UPDATE journal SET facts = facts || '{json.dumps(facts)}' WHERE {rows}"


def forge_event(field, value):
    facts = f"jsonb_set(facts, '{{events,0,{field}}}', '{json.dumps(value)}')"
    return f"UPDATE journal SET facts = {facts} WHERE {NEWEST}"


def extra_event(event_id):
    return f"INSERT INTO ckpt.event_data VALUES ('{KEY}', {event_id}, now(), 'x', 'x', NULL, '{{}}')"


CLAIM, OTHER_CLAIM = on_key("item_claim", item="a"), on_key("item_claim", item="b")
LEASE = on_key("lease_acquire", holder="h", ttl=60, force=True)
PAUSE, DROP = on_key("key_pause"), on_key("key_drop")
PREFIX_PAUSE = prefix_call("prefix_pause", "partition/", [KEY])
EXPIRE = on_key("manifest_expire", older_than=0, keep_last=1)
UNFENCE = update("key_data", "fence_source = 'n'")
# A scene is one transaction. This gives its claims another one, which the last call then found open.
CLAIMS_OF_7 = f"UPDATE journal SET xid = '7' WHERE {OWN} AND facts ->> 'call' = 'item_claim'"

SCENES = [
    ("write_while_paused", [CLAIM, PAUSE, UNFENCE, OTHER_CLAIM]),
    ("write_while_paused", [CLAIM, DROP, UNFENCE, LEASE]),
    ("write_while_paused", [CLAIM, PREFIX_PAUSE, "CALL ckpt.prefix_resume('partition/')", OTHER_CLAIM]),
    ("tokenless_write", [CLAIM, LEASE, UNFENCE, OTHER_CLAIM]),
    ("stale_write", [on_key("fence_check", token=9), UNFENCE, moved(0, 1)]),
    ("stale_write", [moved(0, 1), on_key("source_reset", source="s"), UNFENCE, moved(1, 2)]),
    ("token_fell", [on_key("fence_check", token=LONG_TOKEN), update("key_data", "fence = 1"), LEASE]),
    ("overtaken_write", [CLAIM, PAUSE, CLAIMS_OF_7, forge({"open": [7]})]),
    ("overtaken_write", [CLAIM, PREFIX_PAUSE, CLAIMS_OF_7, forge({"open": [7]})]),
    ("stale_snapshot", [CLAIM, LEASE, CLAIMS_OF_7, forge({"snapshot": "7:8:7"})]),
    ("rows_loaded_twice", [moved(0, 2), update("key_data", "cursor_id = 1"), moved(1, 3)]),
    ("rows_left_out", [moved(0, 1), update("key_data", "cursor_id = 2"), moved(2, 3)]),
    ("torn_batch", [moved(0, 1), moved(1, 2), forge({"found": 1})]),
    ("falsely_done", [moved(0, 1), moved(0, 1, "told_done"), forge({"target": 2})]),
    ("wrong_position", [moved(0, 1), update("key_data", "cursor_id = 2")]),
    ("wrong_position", [moved(0, 1), on_key("cursor_skip", expected=1, target=3), forge({"found": 2})]),
    (
        "wrong_source",
        [on_key("source_check", source="s"), delete("source_data"), on_key("source_check", source="t")],
    ),
    ("wrong_status", [CLAIM, PAUSE, UNFENCE]),
    ("item_claimed_twice", [CLAIM, delete("item_data"), CLAIM]),
    ("item_claimed_twice", [CLAIM | {"ttl": 3600}, update("item_data", "expires_at = now()"), CLAIM]),
    ("item_left_out", [CLAIM, update("item_data", "handle = 'b', digest = NULL"), OTHER_CLAIM]),
    ("wrong_items", [CLAIM, delete("item_data")]),
    ("missing_event", [CLAIM, PAUSE, forge({"events": []})]),
    ("missing_event", [CLAIM, PAUSE, delete("event_data")]),
    ("false_event", [CLAIM, PAUSE, UNFENCE, PAUSE]),
    ("false_event", [CLAIM, extra_event(1), PAUSE, f"{delete('event_data')} AND reason IS NULL"]),
    ("false_event", [CLAIM, PAUSE, extra_event(2)]),
    ("wrong_event", [LEASE, update("key_data", "holder = 'another'"), LEASE]),
    ("token_in_event", [LEASE, forge_event("detail,token", LONG_TOKEN)]),
    (
        "needed_manifest_retired",
        [put("a"), put("b", "a"), update("manifest_data", "parent_seq = NULL"), EXPIRE],
    ),
    (
        "needed_manifest_retired",
        [put("a"), report("a", True), put("b"), update("manifest_data", "standing = 'sound'"), EXPIRE],
    ),
    ("wrong_expiry", [put("a"), put("b"), update("manifest_data", "stored_at = 'infinity'"), EXPIRE]),
    (
        "wrong_latest",
        [put("a"), report("a", False), update("manifest_data", "standing = 'sound'"), put("b", "a")],
    ),
    ("wrong_lineage", [put("a"), put("b", "a"), update("manifest_data", "parent_seq = NULL"), put("c", "b")]),
    ("wrong_put", [put("a"), delete("manifest_data"), delete("manifest_doc_data"), put("a")]),
    ("wrong_report", [put("a"), report("a", True), forge({"id": "b"})]),
    ("wrong_manifests", [put("a"), delete("manifest_doc_data")]),
]

DAMAGED_ANSWERS = {
    "lost_request": "DELETE FROM journal WHERE facts ? 'request'",
    "refused_request_landed": "UPDATE journal SET facts = jsonb_build_object('request', {refused})",
}


def anomalies_of(connection, steps):
    findings = Findings()
    with connection.transaction(force_rollback=True):
        for step in steps:
            if isinstance(step, str):
                connection.execute(step)
            else:
                connection.execute("SELECT submit('{}', %s)", [json.dumps([step])])
        replay_key(connection, KEY, findings)
    return findings.anomalies


def is_caused(connection, anomaly, steps):
    before_damage = list(itertools.takewhile(lambda step: not isinstance(step, str), steps))
    return not anomalies_of(connection, before_damage) and anomaly in anomalies_of(connection, steps)


def detected_in_journal(connection, history):
    detected = {
        f"{anomaly} in scene {number}": is_caused(connection, anomaly, steps)
        for number, (anomaly, steps) in enumerate(SCENES, 1)
    }
    for anomaly, damage in DAMAGED_ANSWERS.items():
        findings = Findings()
        with connection.transaction(force_rollback=True):
            refused = next(request for event, *_, request, _ in history.events() if ":" in event)
            connection.execute(damage.format(refused=refused))
            check_answers(connection, history, findings)
        detected[anomaly] = anomaly in findings.anomalies
    return detected
