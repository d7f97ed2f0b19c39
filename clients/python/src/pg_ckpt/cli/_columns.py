"""What CSV and Parquet share: matching names to the table's columns, and writing Arrow's columns as JSON."""

import json
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import pyarrow
import pyarrow.compute as compute

from ._files import BadFile, Fault, Lines
from ._json import is_json, on_one_line
from ._scalars import EMPTY, string
from ._target import Target

Array = Any

_ESCAPED = bytes(range(32)) + b'"\\'


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def column_for(name: str, target: Target) -> str | None:
    if name in target.columns:
        return name
    alike = [column for column in target.columns if _folded(column) == _folded(name)]
    alike = alike or [c for c in target.columns if _folded(c) == _folded(name).replace(" ", "_")]
    return alike[0] if len(alike) == 1 else None


def fields_for(names: Sequence[str], target: Target, line: int | None) -> list[str]:
    """The record's field for each name. One without a column is kept, so that a reject has all its values."""
    fields = [column_for(name, target) or name.strip() for name in names]
    named = [field for field in fields if field]
    if len(set(named)) < len(named):
        raise BadFile(f'the column "{max(named, key=named.count)}" is named twice', line)
    extra = [field for field in named if field not in target.columns]
    if target.columns and (extra == named or extra and not target.ignores_extra_fields):
        raise BadFile(
            f"{target.name} has no column for {json.dumps(extra[:10], ensure_ascii=False)[1:-1][:300]}. "
            f"Its columns are {', '.join(target.columns)}.\n"
            + ("The file needs a header that names them." if extra == named else "")
            + ("" if extra == named else "Rename or add it, or pass --extra-fields ignore."),
            line,
        )
    return fields


def bytes_of(strings: Array) -> bytes:
    """All the values in a row, for a quick look at whether any needs work."""
    _, offsets, data = strings.buffers()
    if not len(strings) or data is None:
        return b""
    ends = memoryview(offsets).cast("B").cast("i")
    return bytes(memoryview(data)[ends[strings.offset] : ends[strings.offset + len(strings)]])


def joined(*parts: Array) -> Array:
    return compute.binary_join_element_wise(*(string(p) if isinstance(p, str) else p for p in parts), EMPTY)


def escaped(strings: Array) -> Array:
    """What goes between JSON's quotes."""
    data = bytes_of(strings)
    for code in reversed(_ESCAPED):
        if code in data:
            strings = compute.replace_substring(strings, chr(code), json.dumps(chr(code))[1:-1])
    return strings


class Records:
    """JSON objects, built a field at a time."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.parts: list[Array] = []
        self.faults: dict[int, tuple[str, str | None]] = {}  # a message, and any text to keep instead

    def _name(self, field: str) -> str:
        return ("," if self.parts else "{") + json.dumps(field, ensure_ascii=False) + ":"

    def add_json(self, field: str, values: Array) -> None:
        self.parts += [self._name(field), values.fill_null(string("null"))]

    def add_text(self, field: str, strings: Array) -> None:
        if self.target.columns.get(field) == "json":
            self.add_json(field, self._checked_json(field, strings))
        elif strings.null_count:
            self.add_json(field, joined('"', escaped(strings), '"'))
        else:
            self.parts += [self._name(field) + '"', escaped(strings), '"']

    def _checked_json(self, field: str, strings: Array) -> Array:
        texts = strings.to_pylist()
        for row, text in enumerate(texts):
            if text is not None and not is_json(text):
                self.faults[row] = f'the value for the column "{field}" is no JSON', None
                text = json.dumps(text)
            texts[row] = text and on_one_line(text)
        return pyarrow.array(texts, pyarrow.string())

    def lines(self, first: int, heights: Array = None, blank: Array = None) -> Iterator[Lines | Fault]:
        """heights has the lines that each row takes in its file, and blank the rows to leave out."""
        if heights is None and blank is None and not self.faults:
            yield Lines(first, bytes_of(joined(*self.parts, "}\n")))
            return
        records = joined(*self.parts, "}")
        if blank is not None:
            records = compute.if_else(blank, EMPTY, records)
        if heights is None:
            heights = pyarrow.repeat(1, len(records))
        lines = joined(records, compute.binary_repeat("\n", heights))
        if not self.faults:
            yield Lines(first, bytes_of(lines))
            return
        # The rows above the first fault go first, so that an error names the first bad row.
        starts = list(accumulate(heights.to_pylist(), initial=first))
        if top := min(self.faults):
            yield Lines(first, bytes_of(lines[:top]))
        for row, (message, text) in sorted(self.faults.items()):
            yield Fault(starts[row], (text or records[row].as_py()).encode(), message)
        is_fault = pyarrow.array([row in self.faults for row in range(len(records))], pyarrow.bool_())
        lines = compute.if_else(is_fault, compute.binary_repeat("\n", heights), lines)
        yield Lines(starts[top], bytes_of(lines[top:]))
