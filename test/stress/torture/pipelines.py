"""The pipelines that all their workers and the operator work on at once, beside the streams."""

import random
from typing import NamedTuple

LINES_PER_FOCUS = 120


class Pipeline(NamedTuple):
    kind: str
    tokens: str  # "lease", "outside" or "none"
    keys: tuple


def pipeline(kind, tokens, key_count=1):
    return Pipeline(kind, tokens, tuple(f"{kind}/{tokens}/{number}" for number in range(key_count)))


SHARED = pipeline("items", "none")
PIPELINES = [
    pipeline("partitions", "lease", 3),
    pipeline("partitions", "outside", 3),
    pipeline("watermark", "lease"),
    pipeline("watermark", "outside"),
    pipeline("items", "lease"),
    pipeline("manifests", "lease"),
    pipeline("manifests", "none"),
    SHARED,
]

# These are claimed again and again: the first once the operator forgets them, the second once they expire.
RECURRING_ITEMS = ["kept-0", "kept-1", "kept-" + "long" * 490]
BRIEF_ITEMS = ["brief-0", "brief-1", "brief-2", "brief-" + "long" * 490]


def in_focus(history):
    """All clients crowd on one pipeline for a while. Their clock is the history, which slows with them."""
    return random.Random(history.length() // LINES_PER_FOCUS).choice([*PIPELINES, SHARED, SHARED, SHARED])
