"""Each item is claimed once, until it expires or is forgotten."""

import math
from typing import NamedTuple

from replay_waits import Snapshot


class Item(NamedTuple):
    """It expires between two times of the server's clock, as its claim was made between two."""

    earliest_expiry: float
    latest_expiry: float
    forgotten_by: int | None = None


class Items:
    def __init__(self, findings):
        self.findings = findings
        self.claimed = {}

    def claim(self, call):
        item = self.claimed.get(call["item"])
        if not call["result"]:
            self.findings.refuse(not item or self.was_gone(item, call), "item_left_out")
            if not call.get("token") and item and not item.forgotten_by:
                self.findings.saw("a shared claim that lost")
            return
        if item and item.forgotten_by:
            self.findings.saw("an item claimed again once forgotten")
        elif item:
            self.findings.refuse(call["ended"] < item.earliest_expiry, "item_claimed_twice")
            self.findings.saw("an item claimed again once expired")
        ttl = round(call["ttl"] * 1e6) if call.get("ttl") else math.inf
        self.claimed[call["item"]] = Item(call["began"] + ttl, call["ended"] + ttl)

    def was_gone(self, item, call):
        """Before the call began. item_forget does not wait for shared claims, so it may have come later."""
        forgotten = item.forgotten_by and Snapshot(call["snapshot_before"]).sees(item.forgotten_by)
        return forgotten or item.latest_expiry < call["began"]

    def forget(self, call):
        item = self.claimed.get(call["item"], Item(0, 0))
        self.claimed[call["item"]] = item._replace(forgotten_by=call["xid"])
        return {"item": call["item"]}

    def compare(self, recorded, now):
        may_be = {name for name, item in self.claimed.items() if not item.forgotten_by}
        must_be = {name for name in may_be if self.claimed[name].earliest_expiry > now}
        self.findings.refuse(not must_be <= set(recorded) <= may_be, "wrong_items")
