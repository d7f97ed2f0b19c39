"""A client that sends its calls through the journal. Each request is known by its line in the history."""

import json
import time

from client import Lost, Refused
from committer import PASSING_STATES, Committer
from worker import STOPPED_STATES

# What a race may answer. Any call may also be fenced, or find its key paused.
REFUSALS = {
    "cursor_advance_batch": ("KP002", "KP003"),
    "watermark_advance": ("KP002",),
    "source_check": ("KP007",),
    "manifest_put": ("22023", "KP004"),
    "manifest_report": ("22023",),
    "manifest_expire": ("22023", "KP008"),
    "cursor_skip": ("22023", "KP002"),
    "source_reset": ("22023",),
    "item_forget": ("22023",),
    "key_pause": ("22023",),
    "key_resume": ("22023",),
    "key_drop": ("22023",),
    "fence_reset": ("22023",),
    "prefix_pause": ("22023",),
    "prefix_resume": ("22023",),
}
GUARDED = ("cursor_advance_batch", "watermark_advance", "source_check", "item_claim", "manifest_put")


def call(name, key=None, **arguments):
    return {"call": name, "key": key, **arguments}


def prefix_call(name, prefix, keys):
    """The journal gets a row for each of the keys that the prefix covers."""
    return call(name, prefix=prefix, moves=[{"key": key} for key in keys if key.startswith(prefix)])


def name_of(call):
    """Claims count as four calls."""
    if call["call"] != "item_claim":
        return call["call"]
    return ("item_claim" if call.get("token") else "shared_claim") + ("_with_ttl" if call.get("ttl") else "")


def may_be_refused(name, state):
    checks_fence = name in (*GUARDED, "lease_acquire", "fence_check")
    return state in PASSING_STATES + REFUSALS.get(name, ()) or (checks_fence and state in STOPPED_STATES)


class Requester(Committer):
    def step(self):
        try:
            self.client.connect()
            self.work()
        except Lost:
            time.sleep(self.random.uniform(0, 0.1))
        except Refused:
            time.sleep(self.random.uniform(0, 0.01))

    def look_at(self, keys):
        try:
            return self.client.run("SELECT situation($1)", json.dumps(keys))[0]
        except Refused as refusal:
            if refusal.state not in PASSING_STATES:
                self.history.record("!" + refusal.state)
            raise

    def submit(self, *calls):
        """Commits the calls together, and returns their results."""
        form = self.any_form(0.3) if self.chance(0.6) else None
        self.history.record("send")
        request = self.history.last_line()
        context = {"request": request} | (
            {"savepoint": form.savepoint, "prepared": form.prepared} if form else {}
        )
        try:
            (results,) = self.transact(form, "SELECT submit($1, $2)", json.dumps(context), json.dumps(calls))
        except Refused as refusal:
            if not any(may_be_refused(call["call"], refusal.state) for call in calls):
                self.history.record("!" + refusal.state)
            self.history.record(f"{refusal.state}:{name_of(calls[0])}", first=request)
            raise
        if calls[0]["call"] != "prune":
            self.history.record("made", first=request)
        return results

    def take_over(self, keys, tokens):
        """Returns each key's new token."""
        if tokens == "outside":
            self.history.record("election")
            token = self.history.outside_token()
            self.submit(*(call("fence_check", key, token=token) for key in keys))
            return dict.fromkeys(keys, token)
        lease = {"holder": f"worker-{self.history.process}", "ttl": 1, "force": True}
        return dict(zip(keys, self.submit(*(call("lease_acquire", key, **lease) for key in keys))))
