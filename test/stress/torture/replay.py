"""Plays a key's committed calls again, in the order in which they held it, against the manual's rules."""

from replay_events import Events
from replay_items import Items
from replay_manifests import Manifests
from replay_waits import Writers
from requester import GUARDED, name_of

NO_FENCE, OUTSIDE, LEASE, VOID = "none", "outside", "lease", "void"
WRITES = (*GUARDED, "fence_check")


class Replay:
    """A method that is named after a call returns a part of the detail of its event, or None for no event."""

    def __init__(self, findings):
        self.findings = findings
        self.exists = self.paused = self.dropped = False
        self.fence, self.token, self.holder = NO_FENCE, None, None
        self.moves, self.paused_prefixes = set(), set()
        self.writers = Writers(findings)
        self.events = Events(findings)
        self.empty()

    def empty(self):
        self.position, self.source = 0, None
        self.items, self.manifests = Items(self.findings), Manifests(self.findings)

    def play(self, call):
        name, was_shared = call["call"], self.exists and self.fence == NO_FENCE
        self.findings.place = f"{call['key']}, {name} at arrival {call['arrival']}"
        if name == "copy":
            self.pass_gate(call)
            self.writers.add(call)
            return
        if "prefix" in call:
            self.change_prefix_pause(call, was_shared)
            return
        if name in WRITES:
            self.pass_gate(call)
        event = getattr(self, name)(call)
        self.events.check(call, event)

        if name in ("key_pause", "key_drop"):
            self.writers.check_waited(call, name if was_shared else None)
        elif name in ("lease_acquire", "fence_check", "fence_reset") and (
            call.get("token") or call["result"]
        ):
            self.writers.check_waited(call, "a first fence" if was_shared else None)
            self.writers.check_seen(call)
        if name in WRITES:
            self.writers.add(call)
        self.exists |= name in WRITES or self.fence != NO_FENCE

        if was_shared and name == "lease_acquire":
            self.findings.saw("a first lease")
        if event is not None or name in (*GUARDED, "manifest_report") and call["result"] is not False:
            self.note_form(call, name_of(call))

    def change_prefix_pause(self, call, was_shared):
        """Its event is the prefix's. A pause without one found the prefix paused, and has changed nothing."""
        name, prefix = call["call"], call["prefix"]
        if name == "prefix_resume":
            self.findings.refuse(not call["events"], "missing_event")
            self.findings.refuse(prefix not in self.paused_prefixes, "wrong_status")
            self.paused_prefixes.discard(prefix)
        elif call["events"]:
            self.paused_prefixes.add(prefix)
            self.writers.check_waited(call, name if was_shared else None)
        self.findings.saw(name)

    def is_stopped(self):
        return self.paused or bool(self.paused_prefixes)

    def note_form(self, call, name):
        forms = [
            call["isolation"],
            call.get("savepoint") and "savepoint",
            call.get("prepared") and "prepared",
        ]
        self.findings.saw(name, *(f"{name}, {form}" for form in forms if form))

    def pass_gate(self, call):
        token = call.get("token")
        self.findings.refuse(self.is_stopped(), "write_while_paused")
        if token is None:
            self.findings.refuse(self.fence != NO_FENCE, "tokenless_write")
        elif self.fence == NO_FENCE or self.fence == OUTSIDE and token >= self.token:
            self.set_fence(OUTSIDE, token)
        else:
            self.findings.refuse((self.fence, self.token) != (LEASE, token), "stale_write")

    def set_fence(self, fence, token, holder=None):
        self.fence, self.token, self.holder = fence, token, holder

    def void_token(self):
        """True if there was one."""
        had_token = self.fence in (OUTSIDE, LEASE)
        if self.fence == OUTSIDE:
            self.set_fence(OUTSIDE, self.token + 1)
        elif self.fence == LEASE:
            self.set_fence(VOID, self.token)
        return had_token

    def fence_check(self, _):
        pass

    def lease_acquire(self, call):
        if call["result"] is None:
            return None
        self.findings.refuse(self.is_stopped(), "write_while_paused")
        self.findings.refuse(call["result"] <= (self.token or 0), "token_fell")
        event = {"holder": call["holder"], "previous_holder": self.holder, "forced": call["force"]}
        self.set_fence(LEASE, call["result"], call["holder"])
        return event

    def lease_release(self, call):
        if call["result"]:
            self.holder = None

    def fence_reset(self, call):
        token = call.get("token")
        fence = (OUTSIDE if token else NO_FENCE, token)
        if fence == (self.fence, self.token):
            return None
        self.set_fence(*fence)
        return {}

    def key_pause(self, _):
        was_paused, self.paused = self.paused, True
        return None if was_paused else {}

    def key_resume(self, _):
        was_paused, self.paused, self.dropped = self.paused, False, False
        return {} if was_paused else None

    def key_drop(self, _):
        self.paused = self.dropped = True
        self.void_token()
        self.empty()
        return {}

    def source_check(self, call):
        self.findings.refuse(self.source not in (None, call["source"]), "wrong_source")
        self.source = call["source"]

    def source_reset(self, call):
        event = {"from": self.source, "to": call["source"]}
        changed = self.void_token() or self.source != call["source"]
        self.source = call["source"]
        return event if changed else None

    def move(self, call, if_unmoved):
        self.findings.refuse(call["expected"] < self.position, "rows_loaded_twice")
        self.findings.refuse(call["expected"] > self.position, "rows_left_out")
        self.findings.refuse(call["found"] != call["target"], if_unmoved)
        self.position = call["target"]

    def cursor_advance_batch(self, call):
        self.move(call, "torn_batch")
        self.moves.add((call["expected"], call["target"]))

    def watermark_advance(self, call):
        self.move(call, "wrong_position")

    def cursor_skip(self, call):
        self.move(call, "wrong_position")
        return {"from": call["expected"], "to": call["target"]}

    def told_done(self, call):
        self.findings.refuse((call["expected"], call["target"]) not in self.moves, "falsely_done")
        self.findings.saw("a batch that was told done")

    def item_claim(self, call):
        self.items.claim(call)

    def item_forget(self, call):
        return self.items.forget(call)

    def manifest_put(self, call):
        return self.manifests.play(Manifests.put, call)

    def manifest_report(self, call):
        return self.manifests.play(Manifests.report, call)

    def manifest_expire(self, call):
        return self.manifests.play(Manifests.expire, call)

    def compare(self, key, final):
        """With what the views show at the end."""
        self.findings.place = f"{key}, at the end"
        status = {"paused": self.is_stopped(), "source": self.source, "holder": self.holder}
        self.findings.refuse(
            final["status"] != (status if self.exists and not self.dropped else None), "wrong_status"
        )
        self.findings.refuse(final["position"] not in (None, self.position), "wrong_position")
        self.items.compare(final["items"], final["now"])
        self.manifests.compare(final["manifests"])
        self.events.compare(final["events"])
