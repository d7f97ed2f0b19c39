"""Judges the journal: by replaying each key, and against the answers that the clients got."""

import json

import ckpt_test
from replay import Replay
from server import OUT

CALLS = """
    SELECT facts || jsonb_build_object('key', key, 'arrival', arrival, 'xid', xid::text::bigint)
    FROM journal WHERE key = %s ORDER BY arrival"""
FINAL_STATE = """
    SELECT jsonb_build_object(
        'now', microseconds(clock_timestamp()),
        'position', situation(jsonb_build_array(name)) -> name -> 'position',
        'status', (SELECT jsonb_build_object('paused', paused, 'source', source, 'holder', holder)
                   FROM ckpt.status WHERE key = name),
        'items', ARRAY(SELECT item FROM ckpt.items WHERE key = name),
        'manifests', ARRAY(SELECT jsonb_build_array(manifest_id, state, parent_id, doc -> 'id')
                           FROM ckpt.manifests WHERE key = name ORDER BY seq),
        'events', ARRAY(SELECT to_jsonb(e) FROM ckpt.events AS e WHERE key = name))
    FROM CAST(%s AS text) AS name"""
REQUESTS = "SELECT DISTINCT (facts ->> 'request')::bigint FROM journal WHERE facts ? 'request'"


def replay_key(connection, key, findings):
    replay = Replay(findings)
    for (call,) in connection.execute(CALLS, [key]):
        replay.play(call)
    replay.compare(key, ckpt_test.value(connection, FINAL_STATE, key))


def check_answers(connection, history, findings):
    committed = {request for (request,) in connection.execute(REQUESTS)}
    for line, (event, _, _, _, request, _) in enumerate(history.events(), 1):
        findings.place = f"history line {line}"
        if event == "made":
            findings.refuse(request not in committed, "lost_request")
        elif ":" in event:
            findings.refuse(request in committed, "refused_request_landed")


def audit(connection, history, findings):
    keys = [key for (key,) in connection.execute("SELECT DISTINCT key FROM journal ORDER BY key")]
    for key in keys:
        replay_key(connection, key, findings)
    check_answers(connection, history, findings)
    if findings.anomalies:
        with open(OUT / "journal", "w") as file:
            file.writelines(
                f"{json.dumps(call)}\n" for key in keys for (call,) in connection.execute(CALLS, [key])
            )
