"""Arrow's scalars, made from bytes. Given a Python value, pyarrow imports pandas or searches for dateutil."""

import struct
from typing import Any

import pyarrow
import pyarrow.compute as compute


def _scalar(kind: Any, data: bytes) -> Any:
    offsets = pyarrow.py_buffer(struct.pack("2i", 0, len(data)))
    return pyarrow.Array.from_buffers(kind, 1, [None, offsets, pyarrow.py_buffer(data)])[0]


def string(text: str) -> Any:
    return _scalar(pyarrow.string(), text.encode())


def has_match(data: bytes, pattern: str) -> bool:
    """Unlike re, it lets other threads run meanwhile."""
    return bool(compute.match_substring_regex(_scalar(pyarrow.binary(), data), pattern).as_py())


EMPTY, NO_TEXT = string(""), pyarrow.nulls(1, pyarrow.string())[0]
TRUE = compute.is_null(NO_TEXT)
