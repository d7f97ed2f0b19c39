"""Exactly-once loads into PostgreSQL with the ckpt extension.

The modules kafka, spark and meltano each need the extra of their name.
"""

from ._canonical import fingerprint
from ._errors import (
    AlreadyCommitted,
    Busy,
    Error,
    Fenced,
    IncompatibleBookmark,
    LeaseEnded,
    NoProgress,
    NotInstalled,
    OtherContent,
    OtherSource,
    Paused,
    PositionLost,
    PositionMoved,
    TimedOut,
)
from ._lease import Lease
from ._load import load

__all__ = [
    "AlreadyCommitted",
    "Busy",
    "Error",
    "Fenced",
    "IncompatibleBookmark",
    "Lease",
    "LeaseEnded",
    "NoProgress",
    "NotInstalled",
    "OtherContent",
    "OtherSource",
    "Paused",
    "PositionLost",
    "PositionMoved",
    "TimedOut",
    "fingerprint",
    "load",
]
