"""Random calls. Most are what a client would send in the model's state, and the rest are near misses."""

from collections import Counter

from contract.outcomes import Refusal

from .chooser import NAMESPACES, PLAIN_KEYS
from .guards import ONLY_BY_THEMSELVES, GuardCalls
from .ledger import LedgerCalls
from .operations import OperationCalls
from .positions import PositionCalls
from .retention import RetentionCalls

# How often each call comes. A history gives most of its calls to one topic, so that it gets deep into that.
TOPICS = {
    "batches": dict(batch_commit=34, batch_abort=10, batch_check_cursor=5, commit_outcome=8, cursor_rewind=4),
    "cursors": dict(
        cursor_advance=14,
        cursor_advance_batch=20,
        cursor_rewind=6,
        cursor_skip=6,
        commit_outcome=6,
        cursor_get=3,
        source_check=6,
        source_reset=6,
    ),
    "watermarks": dict(
        watermark_advance=40,
        watermark_get=8,
        bookmark_put=6,
        bookmark_compare_and_put=4,
        bookmark_delete=6,
        bookmark_rewind=5,
        source_check=4,
        source_reset=4,
    ),
    "items": dict(item_claim=36, item_forget=8, fence_reset=3, source_check=5, source_reset=3),
    "manifests": dict(
        manifest_put=26,
        manifest_report=22,
        manifest_latest=8,
        manifest_at=6,
        manifest_lineage=5,
        manifest_expire=7,
    ),
    "retention": dict(
        manifest_put=40,
        manifest_report=14,
        manifest_tag=10,
        manifest_hold=6,
        manifest_release=7,
        manifest_plan=14,
        manifest_retire=16,
        files_expire=12,
        files_forget=5,
        key_resume=4,
    ),
    "sets": dict(set_register=12, restore_record=30, restore_fail=9, set_retire=6, set_latest_restorable=4),
}
ALWAYS = dict(
    lease_acquire=5,
    lease_renew=2.5,
    lease_release=2,
    fence_check=2.5,
    fence_reset=3,
    leases_revoke=0.5,
    key_pause=1.5,
    key_resume=4,
    key_drop=0.8,
    prefix_pause=0.5,
    prefix_resume=1,
    status_report=3,
    table_guard=0.8,
    table_unguard=0.3,
    table_waive=0.8,
    table_write=1,
    prune=2,
    chain_append=1,
    cut_put=1.5,
    grant_access=0.8,
    revoke_access=0.8,
    migration_register=0.3,
)


def rules_of(catalog, name, arguments):
    try:
        return getattr(catalog.snapshot(), name)(**arguments).rules
    except Refusal as refusal:
        return [refusal.rule]


class Calls(GuardCalls, LedgerCalls, PositionCalls, RetentionCalls, OperationCalls):
    """A method with the name of a call returns its arguments."""

    def __init__(self, random, topic):
        super().__init__(random)
        self.busy_keys = list(NAMESPACES) if topic == "batches" else random.sample(PLAIN_KEYS, 2)
        self.sent, self.written_with = Counter(), Counter()
        self.weights = dict(ALWAYS)
        for name, weights in TOPICS.items():
            for call, weight in weights.items():
                self.weights[call] = self.weights.get(call, 0) + weight * (1 if name == topic else 0.06)

    def deserves_a_write(self, catalog, name, arguments):
        """Each way in which a call succeeds meets a guard a few times, to see whether it is progress."""
        rule = rules_of(catalog, name, arguments)[0]
        way = name, rule, arguments.get("expected_revision") == -1
        self.written_with[way] += 1
        is_refusal = rule[:5].isupper() or rule[:5].isdigit()
        return not is_refusal and self.chance(0.8 if self.written_with[way] <= 3 else 0.1)

    def any_name(self, in_transaction):
        # Little else gets through a wide pause, so it is soon ended.
        if self.pauses and self.chance(0.06):
            return self.one_of("prefix_resume", "prefix_resume", "prefix_resume", "prefix_pause")
        (name,) = self.random.choices(list(self.weights), list(self.weights.values()))
        return "table_write" if in_transaction and name in ONLY_BY_THEMSELVES else name

    def next(self, catalog, in_transaction):
        self.catalog, self.keys, self.pauses = catalog, catalog.keys, catalog.pauses
        name = self.any_name(in_transaction)
        # Now and then the rarest of several, so that even a short run reaches the rules that few calls meet.
        candidates = [getattr(self, name)() for _ in range(8 if self.chance(0.35) else 1)]
        rules = [rules_of(catalog, name, arguments) for arguments in candidates]
        rarity = [min(self.sent[name, rule] for rule in each) for each in rules]
        best = rarity.index(min(rarity))
        self.sent.update((name, rule) for rule in rules[best])
        return name, candidates[best]
