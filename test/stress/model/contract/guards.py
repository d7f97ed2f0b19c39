"""Guarded tables, what counts as progress, and all else that is judged when a transaction commits."""

from .bookmarks import bookmarks_differ
from .outcomes import Outcome, Refusal, covers, refuse_if
from .positions import Positions

CURSOR_REPAIRS = ("cursor_rewind", "cursor_skip")
COMPARED_ALWAYS = ("watermark_advance", "bookmark_compare_and_put")


def key_in(arguments):
    return arguments["batch"].namespace.key if "batch" in arguments else arguments.get("key")


def has_moved(call, old, new):
    """As last_moved_at and the state "failing" see it."""
    if call in ("key_drop", "item_forget", "prune"):
        return False
    return (
        old.position != new.position
        or old.items is not new.items
        or bookmarks_differ(old.bookmark, new.bookmark)
        or (len(old.manifests), len(old.cuts), old.chain_length)
        != (len(new.manifests), len(new.cuts), new.chain_length)
    )


def is_progress(call, arguments, old, new):
    """As a guard sees it."""
    if call in ("key_drop", "item_forget"):
        return old.last_event != new.last_event
    if call in COMPARED_ALWAYS or arguments.get("expected_revision", -1) >= 0:
        return old.last_revision != new.last_revision
    is_blind = call in ("bookmark_put", "bookmark_delete", "chain_append", "cut_put", "set_register")
    return not is_blind and has_moved(call, old, new)


class Guards(Positions):
    def perform(self, call, arguments):
        """Makes a call, and notes what it has done for the transaction."""
        before = self.snapshot()
        self.at_begin = self.at_begin or before
        outcome = getattr(self, call)(**arguments)
        for name, new in self.keys.items():
            old = before.keys[name]
            if is_progress(call, arguments, old, new):
                new.progress |= {call}
                new.cursor_repaired |= call in (*CURSOR_REPAIRS, "key_drop")
            elif name == key_in(arguments):
                new.idle_calls |= {call}
            new.failing &= not has_moved(call, old, new)
        return outcome

    def table_guard(self, target, prefix, require):
        refuse_if(require not in ("progress", "fence"), "22023", "bad require")
        old = self.guards.get(target, {})
        self.guards = self.guards | {target: old | {prefix: require}}
        return Outcome("again" if prefix in old else "a further prefix" if old else "first")

    def table_unguard(self, target):
        rule = "removed" if self.guards.get(target) else "none"
        self.guards = self.guards | {target: {}}
        return Outcome(rule)

    def table_waive(self, target):
        for prefix in self.guards.get(target, {}):
            self.record(prefix, "table_waive", subject=target)
        self.waived |= {target}
        return Outcome("waived" if self.guards.get(target) else "no guard")

    def table_write(self, target, statement):
        """Not one of ckpt's calls. calls/guards.py has the statements."""
        count = self.rows.get(target, 0)
        new_count = {"insert": count + 1, "insert below": count + 1, "delete": 0, "truncate": 0}
        self.rows = self.rows | {target: new_count.get(statement, count)}
        if statement == "insert nothing" or (statement in ("update", "delete") and not count):
            return Outcome("no row")
        self.written |= {target}
        return Outcome(statement)

    def judge_write(self, target):
        """The rule that lets it commit."""
        guard = self.guards.get(target)
        if not guard:
            return "no guard"
        covered = [
            (k, require)
            for prefix, require in guard.items()
            for name, k in self.keys.items()
            if covers(prefix, name)
        ]
        if calls := {call for k, _ in covered for call in k.progress}:
            return f"by {min(calls)}" if len(calls) == 1 else "by several calls"
        if any(k.passed_fence and require == "fence" for k, require in covered):
            return "by the fence"
        if target in self.waived:
            return "waived"
        if idle := {call for k, _ in covered for call in k.idle_calls}:
            raise Refusal("KP010", f"despite {min(idle)}", keys=list(guard))
        elsewhere = any(k.progress for k in self.keys.values())
        raise Refusal("KP010", "progress elsewhere" if elsewhere else "no call", keys=list(guard))

    def commit(self):
        """The rules that applied. The manual does not say which of several refusals is raised."""
        demands = [(self.judge_write, target) for target in sorted(self.written)]
        demands += [(self.judge_new_source, name) for name in sorted(self.new_sources)]
        rules, refusals = [], []
        for judge, subject in demands:
            try:
                rules.append(judge(subject))
            except Refusal as refusal:
                refusals.append(refusal)
        if refusals:
            refusals[0].keys = [key for refusal in refusals for key in refusal.keys]
            raise refusals[0]
        self.begin_anew()
        return rules
