"""What a worker reports, and the state that the view status gives a key."""

from .outcomes import U64_MAX, Outcome, check_optional_token, refuse_if
from .state import State


def state_of(k):
    if k.paused or k.failing:
        return "paused" if k.paused else "failing"
    return "running" if k.live else "lapsed" if k.holder else "stopped"


def lag_of(k):
    return None if k.source_end is None else max(k.source_end - k.position, 0)


class Health(State):
    def status_report(self, key, fencing_token, source_end, error):
        check_optional_token(fencing_token)
        refuse_if(not 0 <= (source_end or 0) <= U64_MAX, "22023", "bad end")
        k = self.keys[key]
        k.check_token(fencing_token)
        if k.dropped or (source_end, error) == (None, None):
            return Outcome("dropped" if k.dropped else "nothing")
        rules = ["paused"] * k.paused + ["creating the key"] * (not k.exists)
        k.exists = True
        if source_end is not None:
            k.source_end = source_end
            rules.append("an end")
        if error is not None:
            k.last_error, k.failing = error, True
            rules.append("an error")
        return Outcome(", ".join(rules))
