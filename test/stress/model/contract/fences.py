"""Fences, leases and sources."""

from .batch_documents import Cursor
from .outcomes import INSTANT, NEW_EXPIRY, NEW_TOKEN, Outcome, check_id, check_optional_token, check_timeout
from .outcomes import check_token, refuse_if
from .positions import Positions

NEAR_THE_TOP = 2**64 - 2**48


class Fences(Positions):
    def lease_acquire(self, key, holder, ttl, force, timeout):
        check_timeout(timeout)
        k = self.keys[key]
        k.check_running()
        if k.live and k.holder != holder and not force:
            return Outcome("refused")
        refuse_if(k.fence >= NEAR_THE_TOP, "54000", "top of the range")
        if k.holder is None:
            rule = "from an outside token" if k.fence and not k.leased else "free"
        else:
            rule = "same holder" if k.holder == holder else "forced" if k.live else "expired"
        self.record(key, "lease_acquire", dict(holder=holder, previous_holder=k.holder, forced=force))
        k.exists, k.leased, k.voided, k.holder, k.live = True, True, False, holder, ttl > INSTANT
        return Outcome(rule, NEW_TOKEN)

    def lease_renew(self, key, fencing_token, ttl):
        check_token(fencing_token)
        k = self.keys[key]
        refuse_if(not k.is_held_with(fencing_token), "KP001", "no such lease")
        rule = "paused" if k.paused else "live" if k.live else "expired"
        k.live = ttl > INSTANT
        return Outcome(rule, NEW_EXPIRY)

    def lease_release(self, key, fencing_token):
        check_token(fencing_token)
        k = self.keys[key]
        if not k.is_held_with(fencing_token):
            return Outcome("no such lease", False)
        k.end_lease()
        return Outcome("paused" if k.paused else "released", True)

    def fence_check(self, key, fencing_token):
        check_token(fencing_token)
        k = self.keys[key]
        k.guard(fencing_token)
        return Outcome("outside token" if not k.leased else "live lease" if k.live else "lapsed lease")

    def fence_reset(self, key, fencing_token):
        check_optional_token(fencing_token)
        k = self.administered(key)
        refuse_if(not k.takes_outside_token(fencing_token), "22023", "a lease's token")
        before = k.leased, k.fence, k.cursor
        k.end_lease()
        k.leased, k.voided, k.fence, k.next_token_above = False, False, fencing_token or 0, 0
        if k.cursor:
            k.cursor = Cursor(k.position, min(k.cursor.token, fencing_token or 1))
        if (k.leased, k.fence, k.cursor) == before:
            return Outcome("as it was")
        self.record(key, "fence_reset")
        return Outcome("to a token" if fencing_token else "to none")

    def leases_revoke(self, skip):
        for k in self.keys.values():
            if k.leased:
                k.void_token()
                k.next_token_above = max(k.next_token_above, k.fence) + skip
        self.record("", "leases_revoke", dict(skip=skip))
        return Outcome("revoked")

    def source_check(self, key, source, fencing_token):
        check_id(source)
        check_optional_token(fencing_token)
        k = self.keys[key]
        k.guard(fencing_token)
        refuse_if(k.source not in (None, source), "KP007", "other source")
        rule, k.source = "same" if k.source else "recorded", source
        return Outcome(rule)

    def source_reset(self, key, source, keep_position):
        if source is not None:
            check_id(source)
        k = self.administered(key)
        if k.source not in (None, source) and not keep_position:
            k.source_end = None
            if self.position_kind(k):
                self.new_sources |= {key}
        keeps = k.source not in (None, source) and keep_position and self.position_kind(k)
        if not k.void_token() and k.source == source:
            return Outcome("as it was")
        self.record(key, "source_reset", {"from": k.source, "to": source})
        rule, k.source = "only voiding" if source == k.source else "set" if source else "removed", source
        return Outcome("keeping the position" if keeps else rule)
