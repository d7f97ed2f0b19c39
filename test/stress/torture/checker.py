"""Judges the streams by the history and the final state of the database."""

import bisect
import itertools
import math
from collections import Counter, defaultdict
from typing import NamedTuple

import psycopg
from cases import STALLED_HOLDER
from extras import faults_in_extras
from findings import Findings
from server import ALARMING, ENDED_BY_TAKEOVER, log_lines
from streams import STREAMS, mistyped

MISTYPED_KEYS = tuple(mistyped(stream).key for stream in STREAMS)

# Each query returns the rows that should not exist.
STATE_CHECKS = {
    "duplicate_row": "SELECT stream, n, count(*) FROM sink GROUP BY stream, n HAVING count(*) > 1",
    "missing_row": """
        SELECT stream, n FROM streams, read_position(kind, key), generate_series(1, reached) AS n
        EXCEPT SELECT stream, n FROM sink""",
    "row_past_position": """
        SELECT stream, n, reached
        FROM (SELECT stream, max(n) AS n FROM sink GROUP BY stream) AS last
        JOIN streams USING (stream), read_position(kind, key) WHERE n > reached""",
    "duplicate_file": "SELECT item, count(*) FROM files GROUP BY item HAVING count(*) > 1",
    "missing_file": "SELECT item FROM ckpt.items WHERE key = 'files' EXCEPT SELECT item FROM files",
    "mistyped_key_made": f"SELECT key FROM ckpt.key_data WHERE key IN {MISTYPED_KEYS}",
    "wrong_value": "SELECT stream, n FROM sink WHERE value <> source_value(stream, n)",
    "token_fell": """
        SELECT * FROM (
            SELECT stream, arrival, token, lag(token) OVER (PARTITION BY stream ORDER BY arrival) AS before
            FROM (SELECT stream, arrival, token FROM sink
                  UNION ALL SELECT stream, arrival, token FROM takeovers) AS writes
        ) AS pairs WHERE token < before""",
    "broken_chain": """
        SELECT key, seq, code FROM ckpt.status, ckpt.chain_verify(key) WHERE chain_length > 0""",
    "wrong_chain": """
        SELECT key, seq, manifest
        FROM (SELECT key, generate_series(0, reached / 16 - 1)::numeric AS seq
              FROM streams, read_position(kind, key)) AS due
        FULL JOIN (SELECT * FROM ckpt.chain_entries WHERE NOT key ^@ 'sets/') AS entry USING (key, seq)
        WHERE manifest IS DISTINCT FROM jsonb_build_object('row', 16 * (due.seq + 1))""",
    "wrong_ledger": """
        SELECT key, checkpoint_id FROM ckpt.commits AS c JOIN streams USING (key)
        WHERE checkpoint_id - predecessor_id <> (
            SELECT count(*) FROM ckpt.commit_entries AS e
            WHERE e.key = c.key AND e.checkpoint_id > c.predecessor_id AND e.checkpoint_id <= c.checkpoint_id
              AND convert_from(payload, 'UTF8') = source_value(stream, e.checkpoint_id::bigint))
        UNION ALL
        SELECT key, reached FROM streams, read_position(kind, key)
        WHERE kind = 'batch' AND ckpt.commit_outcome(key, greatest(reached, 1)) <> 'committed'""",
    "record_not_once": """
        SELECT stream, line, fault, count(*) FILTER (WHERE is_due), count(*) FILTER (WHERE NOT is_due) FROM (
            SELECT stream, line, fault_of(line), source_line(stream, line), true
            FROM ingesting_streams, read_position(kind, key), generate_series(1, 3 * reached) AS line
            UNION ALL SELECT stream, line, NULL, source_line(stream, line), false FROM ingested
            UNION ALL SELECT stream, split_part(origin, ':', 2)::bigint, sqlstate, record, false
            FROM ckpt.rejects JOIN streams USING (key)
        ) AS records (stream, line, fault, record, is_due)
        GROUP BY stream, line, fault, record HAVING count(*) <> 2 OR bool_and(is_due) = bool_or(is_due)""",
    "lost_insert": """
        SELECT n FROM notes
        WHERE 'note/' || n NOT IN (SELECT key FROM ckpt.cursors)
           OR 'note/' || n NOT IN (SELECT key FROM ckpt.cuts WHERE epoch = 2)""",
    "lost_update": """
        SELECT n FROM notes JOIN ckpt.key_data ON key = 'note/' || n
        WHERE fence <> 2 AND n < (SELECT max(n) FROM notes)""",
    "lost_delete": """
        SELECT n FROM notes JOIN ckpt.cuts ON key = 'note/' || n
        WHERE epoch = 1 AND n < (SELECT max(n) FROM notes)""",
    "wrong_sets": """
        SELECT n FROM notes LEFT JOIN ckpt.checkpoint_members ON key = 'sets/' || n GROUP BY n
        HAVING string_agg(checkpoint_id || ' ' || (verified_at IS NOT NULL), ', ' ORDER BY checkpoint_id)
               IS DISTINCT FROM '2/0 false, 2/1 true'""",
    "wrong_count": """
        SELECT 'prune returned', pruned, 'and removed', commits + revisions + events + items + documents
        FROM removals WHERE pruned <> commits + revisions + events + items + documents
        UNION ALL
        SELECT things || ' written', written, 'kept or removed', kept + coalesce(removed, 0) FROM (VALUES
            ('commits', (SELECT count(*) FROM batches), (SELECT count(*) FROM ckpt.commits),
             (SELECT sum(commits) FROM removals)),
            ('revisions', (SELECT sum(bookmark_revision) FROM ckpt.key_data),
             (SELECT count(*) FROM ckpt.bookmark_history), (SELECT sum(revisions) FROM removals)),
            ('events', (SELECT sum(max) FROM (SELECT max(event_id) FROM ckpt.events GROUP BY key) AS last),
             (SELECT count(*) FROM ckpt.events), (SELECT sum(events) FROM removals)),
            ('documents', (SELECT count(*) FROM journal WHERE facts ->> 'result' = 'stored'),
             (SELECT count(doc) FROM ckpt.manifests), (SELECT sum(documents) FROM removals))
        ) AS counts (things, written, kept, removed) WHERE written <> kept + coalesce(removed, 0)""",
}
# How often the run has shown each of these cases.
CASES = """
    SELECT 'pruned ' || key, sum(value::bigint)::bigint
    FROM removals AS r, jsonb_each_text(to_jsonb(r) - 'pruned') WHERE pruned > 0 GROUP BY key
    UNION ALL SELECT '16 rows of stream ' || stream, count(*) / 16 FROM sink GROUP BY stream
    UNION ALL SELECT 'a record rejected with ' || sqlstate, count(*) FROM ckpt.rejects GROUP BY sqlstate
    UNION ALL SELECT 'backends that served several streams', count(*)
    FROM (SELECT FROM sink GROUP BY backend HAVING min(stream) < max(stream)) AS shared"""


class Request(NamedTuple):
    """A "try" or an "ask", with what was known when it was sent."""

    stream: int
    token: int
    last: int
    fence: int
    line: int
    has_old_lease: bool = False


class Checker(Findings):
    def __init__(self, connection, history):
        super().__init__()
        self.excused = Counter()
        self.unsafe_until = 0  # a request up to this line, that is answered from now on, may have been lost
        self.check_state(connection)
        self.cases.update(dict(connection.execute(CASES).fetchall()))
        self.load_tokens(connection)
        self.check_history(history)
        for line in log_lines(ALARMING):
            self.found("server_fault", line)
        self.saw(*(STALLED_HOLDER for _ in log_lines(ENDED_BY_TAKEOVER)))

    def check_state(self, connection):
        connection.execute("SET work_mem = '256MB'; SET jit = off")
        for anomaly, example in faults_in_extras(connection):
            self.found(anomaly, example)
        for anomaly, query in STATE_CHECKS.items():
            try:
                with connection.transaction():
                    rows = connection.execute(query).fetchall()
            except (psycopg.errors.DataCorrupted, psycopg.errors.InvalidParameterValue) as error:
                self.found("unexpected_error", f"{error.diag.message_primary}, in the check for {anomaly}")
                continue
            for row in rows:
                self.found(anomaly, " ".join(map(str, row)))

    def load_tokens(self, connection):
        """With every row there once and no token falling, the rows of a token are one span."""
        spans = connection.execute(
            "SELECT stream, token, min(n), max(n) FROM sink GROUP BY 1, 2 ORDER BY 1, 2"
        )
        self.spans = {(stream, int(token)): (first, last) for stream, token, first, last in spans}
        self.writers = list(self.spans)
        self.furthest = list(
            itertools.accumulate(((s, last) for (s, _), (_, last) in self.spans.items()), max)
        )
        takeovers = connection.execute("SELECT stream, token FROM takeovers")
        self.takeovers = {(stream, int(token)) for stream, token in takeovers}

    def last_row_before(self, stream, token):
        """The last row that any older token wrote."""
        index = bisect.bisect_left(self.writers, (stream, token)) - 1
        return self.furthest[index][1] if index >= 0 and self.furthest[index][0] == stream else 0

    def lost(self, request, anomaly, where):
        if request.line <= self.unsafe_until:
            self.excused[anomaly] += 1
        else:
            self.found(anomaly, where)

    def check_history(self, history):
        fences = defaultdict(int)  # by stream: the highest token whose takeover was acknowledged
        offered = defaultdict(int)  # by stream and token: the last row of any try that was not refused
        requests, asked, issued = {}, {}, set()
        leases, doomed, old_leases = set(), set(), set()

        def may_have_landed(request):
            if request:
                writer = (request.stream, request.token)
                offered[writer] = max(offered[writer], request.last)

        for line, (event, process, stream, token, first, last) in enumerate(history.events(), 1):
            where = f"history line {line}"
            if event == "try":
                may_have_landed(requests.get(process))
                requests[process] = Request(stream, token, last, fences[stream], line, token in old_leases)
            elif event in ("ack", "done"):
                self.check_commit(requests[process], first, where)
            elif event in ("fenced", "outlived", "undone"):
                del requests[process]
            elif event == "ask":
                asked[process] = Request(stream, 0, 0, fences[stream], line)
            elif event in ("owner", "unused"):
                if token in issued:
                    self.found("token_reused", where)
                issued.add(token)
                if event == "owner":
                    self.check_takeover(asked[process], token, where)
                    fences[stream] = max(fences[stream], token)
                    leases.update([token] * STREAMS[stream].leased)
            elif event == "crash":
                doomed, leases = doomed | leases, set()
            elif event == "recovered":
                old_leases, doomed = old_leases | doomed, set()
            elif event == "restored":
                old_leases, leases = old_leases | leases, set()
                # The new election outbids every outside token from before.
                for number in fences:
                    fences[number] += 1
            elif event == "read" and last < self.last_row_before(stream, token):
                self.lost(asked[process], "stale_read", where)
            elif event in ("unsafe", "safe"):
                self.unsafe_until = math.inf if event == "unsafe" else line
            elif event.startswith("!"):
                self.found("unexpected_error", f"{event[1:]} at {where}")
            elif event.startswith("?"):
                self.found(event[1:], where)

        for request in requests.values():
            may_have_landed(request)
        for writer, (_, last) in self.spans.items():
            if last > offered[writer]:
                self.found("refused_row_landed", f"stream {writer[0]}, row {last}")

    def check_commit(self, request, first, where):
        if request.token < request.fence:
            self.found("stale_commit", where)
        if request.has_old_lease:
            self.found("lease_outlived_history", where)
        kept_first, kept_last = self.spans.get((request.stream, request.token), (0, 0))
        if first < kept_first or request.last > kept_last:
            self.lost(request, "lost_commit", where)

    def check_takeover(self, request, token, where):
        if token <= request.fence:
            self.found("stale_takeover", where)
        if (request.stream, token) not in self.takeovers:
            self.lost(request, "lost_takeover", where)
