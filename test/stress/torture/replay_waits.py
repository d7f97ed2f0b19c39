"""A pause, a drop and a takeover must wait for every write that has passed the fence before them.

The journal's order shows that no write passes afterwards. Together, none commits afterwards.
"""


class Snapshot:
    """PostgreSQL's pg_snapshot."""

    def __init__(self, text):
        _, xmax, running = text.split(":")
        self.xmax, self.running = int(xmax), {int(xid) for xid in running.split(",") if xid}

    def sees(self, xid):
        return xid < self.xmax and xid not in self.running


class Writers:
    """The transactions that have written a key since it was last checked."""

    def __init__(self, findings):
        self.findings = findings
        self.not_waited_for, self.not_seen = set(), set()

    def add(self, call):
        self.not_waited_for.add(call["xid"])
        # A later fence knows a shared claim only by its item. A false one has none, and prune takes some.
        if call["call"] != "item_claim" or call.get("token") or call["result"] and not call.get("ttl"):
            self.not_seen.add(call["xid"])

    def check_waited(self, call, on_shared_key):
        others, self.not_waited_for = self.not_waited_for - {call["xid"]}, set()
        self.findings.refuse(others.intersection(call["open"]), "overtaken_write")
        before = Snapshot(call["snapshot_before"])
        if on_shared_key and call["key"].startswith("items") and not all(map(before.sees, others)):
            self.findings.saw(f"{on_shared_key} that met an open claim")

    def check_seen(self, call):
        """The new holder reads all that was written before, at every isolation level."""
        others, self.not_seen = self.not_seen - {call["xid"]}, set()
        self.findings.refuse(not all(map(Snapshot(call["snapshot"]).sees, others)), "stale_snapshot")
