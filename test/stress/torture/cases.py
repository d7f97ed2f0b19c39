"""The cases without which a run proves nothing. It goes on until it has shown each."""

from careless import MISTAKES
from committer import ISOLATION_LEVELS
from streams import STREAMS

CLAIMS = ("item_claim", "item_claim_with_ttl", "shared_claim", "shared_claim_with_ttl")
GUARDED_CALLS = ("cursor_advance_batch", "watermark_advance", "source_check", "manifest_put", *CLAIMS)
WORKERS_CALLS = (*GUARDED_CALLS, "manifest_report")
OPERATORS_CALLS = (
    "key_pause",
    "key_resume",
    "key_drop",
    "prefix_pause",
    "prefix_resume",
    "cursor_skip",
    "source_reset",
    "item_forget",
    "manifest_expire",
    "fence_reset",
    "a first lease",
)
PRUNED = ("commits", "revisions", "events", "items", "documents")
STALLED_HOLDER = "a stalled holder that a takeover ended"

# The checker counts these in the committed data, where they had an effect.
BASIC_CASES = [
    *WORKERS_CALLS,
    *OPERATORS_CALLS,
    # Enough for a chain entry.
    *(f"16 rows of stream {stream.number}" for stream in STREAMS),
    *(f"KP010:{mistake}" for mistake in MISTAKES),
]
ALL_CASES = [
    *BASIC_CASES,
    *(f"{call}, {form}" for call in WORKERS_CALLS for form in (*ISOLATION_LEVELS, "savepoint", "prepared")),
    *(
        f"{call} that met an open claim"
        for call in ("key_pause", "key_drop", "prefix_pause", "a first fence")
    ),
    *(f"pruned {things}" for things in PRUNED),
    *(f"a record rejected with {state}" for state in ("22P02", "23514", "23505")),
    "a batch that was told done",
    STALLED_HOLDER,
    "a shared claim that lost",
    "an item claimed again once forgotten",
    "an item claimed again once expired",
    "an expiry that kept an old ancestor",
    # And these in the history.
    *(f"{state}:{call}" for state in ("KP001", "KP008") for call in GUARDED_CALLS if "ttl" not in call),
    "KP001:mistyped_key",
    "KP008:lease_acquire",
    "KP007:source_check",
    "KP002:cursor_advance_batch",
    "KP002:watermark_advance",
    *("pause", "kill", "dropped", "terminate", "fenced", "paused_out", "done", "operator_pruned", "file"),
]


def missing(cases, checker, history):
    counts = history.tally()
    return [case for case in cases if not checker.cases[case] and not counts[case]]
