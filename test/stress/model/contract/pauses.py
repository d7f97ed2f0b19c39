"""Pauses of a key and of a prefix. A key runs only while none covers it."""

from .outcomes import Outcome, check_timeout, covers, refuse_if
from .state import State


class Pauses(State):
    def key_pause(self, key, timeout):
        check_timeout(timeout)
        k = self.administered(key)
        if k.has_own_pause:
            return Outcome("again")
        k.has_own_pause = True
        self.record(key, "key_pause")
        return Outcome("paused")

    def key_resume(self, key):
        k = self.keys[key]
        refuse_if(not k.exists, "22023", "no such key")
        rule = "anew" if k.dropped else "resumed" if k.has_own_pause else "running"
        if k.has_own_pause:
            self.record(key, "key_resume")
        k.has_own_pause = k.dropped = False
        return Outcome("under a paused prefix" if k.paused else rule, warns=k.paused)

    def keys_under(self, prefix):
        return [k for name, k in self.keys.items() if k.is_listed and covers(prefix, name)]

    def set_pauses(self, call, prefix, pauses):
        self.pauses = pauses
        self.record(prefix, call, dict(prefix=prefix))
        for name, k in self.keys.items():
            k.is_under_pause = any(covers(each, name) for each in pauses)

    def prefix_pause(self, prefix, timeout):
        check_timeout(timeout)
        if prefix in self.pauses:
            return Outcome("again")
        refuse_if(not self.keys_under(prefix), "22023", "no key")
        self.set_pauses("prefix_pause", prefix, self.pauses | {prefix})
        return Outcome("paused")

    def prefix_resume(self, prefix):
        refuse_if(prefix not in self.pauses, "22023", "no such pause")
        self.set_pauses("prefix_resume", prefix, self.pauses - {prefix})
        if any(covers(prefix, other) or covers(other, prefix) for other in self.pauses):
            return Outcome("beside another prefix", warns=True)
        if any(k.has_own_pause for k in self.keys_under(prefix)):
            return Outcome("beside a key's own pause", warns=True)
        return Outcome("resumed")
