"""Damages the result of a clean run in one way for each check, to show that none of them is blind."""

from checker import STATE_CHECKS, Checker
from sabotage_journal import detected_in_journal
from server import OUT

NEWEST_ROW = "stream = 0 AND n = (SELECT max(n) FROM sink WHERE stream = 0)"

DAMAGED_STATE = {
    "duplicate_row": "INSERT INTO sink SELECT * FROM sink WHERE n = 1",
    "missing_row": "DELETE FROM sink WHERE n = 2",
    "row_past_position": "UPDATE ckpt.key_data SET cursor_id = cursor_id - 1 WHERE key = 'cursor-0'",
    "duplicate_file": "INSERT INTO files TABLE files",
    "missing_file": "DELETE FROM files",
    "mistyped_key_made": "UPDATE ckpt.key_data SET key = 'cursor-19' WHERE key = 'note/1'",
    "wrong_value": "UPDATE sink SET value = 'x' WHERE n = 1",
    "token_fell": f"UPDATE sink SET token = 0 WHERE {NEWEST_ROW}",
    "broken_chain": "UPDATE ckpt.chain_data SET head = sha256(head) WHERE seq = 0",
    "wrong_chain": "DELETE FROM ckpt.chain_data WHERE seq = 0",
    "wrong_ledger": "DELETE FROM ckpt.entry_data",
    "record_not_once": "DELETE FROM ckpt.reject_data WHERE handle = 'source:2'",
    "lost_insert": "DELETE FROM ckpt.cut_data WHERE key = 'note/1'",
    "lost_update": "UPDATE ckpt.key_data SET fence = 1 WHERE key = 'note/1'",
    "lost_delete": "SELECT ckpt.cut_put('note/1', note_cut(1))",
    "wrong_sets": """
        SELECT ckpt.restore_record('sets/1', verification(2, 0, round(extract(epoch FROM now()) * 1000)))""",
    "wrong_count": "INSERT INTO batches VALUES (0)",
    "wrong_index": """
        CREATE INDEX extra ON ckpt.abort_data USING hash (aborted_at);
        UPDATE pg_index SET indisready = false WHERE indexrelid = 'ckpt.extra'::regclass;
        INSERT INTO ckpt.abort_data VALUES ('k', 1, '', 1, now());
        UPDATE pg_index SET indisready = true WHERE indexrelid = 'ckpt.extra'::regclass""",
    "wrong_column": "ALTER TABLE ckpt.key_data ADD extra text, ALTER extra SET DEFAULT 'x'",
    "lost_commit": "DELETE FROM sink WHERE stream = 0",
    "lost_takeover": "DELETE FROM takeovers",
    "stale_read": f"UPDATE sink SET token = 0 WHERE {NEWEST_ROW}",
    "refused_row_landed": "UPDATE sink SET n = n + 1000000 WHERE n = 1",
}

# Lines added to the history. Token 0 is older than any other.
DAMAGED_HISTORY = {
    "stale_commit": [("try", 0, 0, 0, 1, 1), ("ack", 0, 0, 0, 1, 1)],
    "stale_takeover": [("ask", 0, 0, 0, 0, 0), ("owner", 0, 0, 0, 0, 0)],
    "token_reused": [("ask", 0, 0, 0, 0, 0), ("owner", 0, 0, 2**60, 0, 0)] * 2,
    "lease_outlived_history": [
        (event, 0, 0, 2**61, 1, 1) for event in ("ask", "owner", "crash", "recovered", "try", "ack")
    ],
    "unexpected_error": [("!40P01", 0, 0, 0, 0, 0)],
}


class ForgedHistory:
    def __init__(self, history, added):
        self.events = lambda: [*history.events(), *added]


def undetected_sabotage(connection, history):
    connection.execute("SET jit = off")
    detected = detected_in_journal(connection, history)
    for anomaly in STATE_CHECKS | DAMAGED_STATE:
        with connection.transaction(force_rollback=True):
            connection.execute("ALTER TABLE ckpt.chain_data DISABLE TRIGGER ALL")
            connection.execute("CALL take_note(); CALL take_note()")
            connection.execute(DAMAGED_STATE[anomaly])
            if anomaly in STATE_CHECKS:
                detected[anomaly] = bool(connection.execute(STATE_CHECKS[anomaly]).fetchall())
            else:
                detected[anomaly] = anomaly in Checker(connection, history).anomalies

    forged_log = OUT / "forged.log"
    forged_log.write_text("LOG:  server process (PID 1) was terminated by signal 11: Segmentation fault\n")
    forged_history = ForgedHistory(history, [line for lines in DAMAGED_HISTORY.values() for line in lines])
    found = Checker(connection, forged_history).anomalies
    detected |= {anomaly: anomaly in found for anomaly in (*DAMAGED_HISTORY, "server_fault")}
    forged_log.unlink()

    print(f"  {sum(detected.values())} of {len(detected)} kinds of sabotage detected")
    return [f"{anomaly} went undetected" for anomaly, seen in detected.items() if not seen]
