"""Exactly-once loads into PostgreSQL with the ckpt extension.

The module aio is for asyncio. The modules kafka, spark, meltano and sqlalchemy each need the extra
of their name.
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
from ._into import into
from ._lease import Bookmark, Lease
from ._load import load
from ._loader import Counts

__all__ = [
    "AlreadyCommitted",
    "Bookmark",
    "Busy",
    "Counts",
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
    "into",
    "load",
]
