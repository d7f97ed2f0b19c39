"""Cutting JSON into records. Their text goes to the server as it is, so numbers stay exact."""

import io
import json
import math
import re
from collections.abc import Iterator
from datetime import timedelta
from decimal import Decimal

from ._files import BLOCK_BYTES, LARGEST_RECORD, BadFile, Lines, block_of, too_long

Value = tuple[int, int, str]  # its number, its line and its text

_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str)


def is_json(text: str | bytes) -> bool:
    try:
        _DECODER.decode(text if isinstance(text, str) else text.decode(errors="replace"))
    except (ValueError, RecursionError):
        return False
    return True


def on_one_line(json_text: str) -> str:
    return json_text.replace("\n", " ").replace("\r", " ")


def to_json(value: object) -> str:
    """As json.dumps, with exact decimals. What JSON lacks becomes a string that PostgreSQL reads."""
    if isinstance(value, dict):
        names = (json.dumps(name if isinstance(name, str) else to_json(name).strip('"')) for name in value)
        return "{" + ",".join(f"{name}:{to_json(item)}" for name, item in zip(names, value.values())) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(to_json, value)) + "]"
    if isinstance(value, Decimal):
        return str(value)
    if isinstance(value, float) and not math.isfinite(value):
        return f'"{json.dumps(value)}"'
    if isinstance(value, bytes):
        value = "\\x" + value.hex()
    elif isinstance(value, timedelta):
        value = f"{value.days} days {value.seconds}.{value.microseconds:06} seconds"
    return json.dumps(value, default=lambda other: getattr(other, "isoformat", other.__str__)())


def opens_an_array(stream: io.BufferedReader) -> bool:
    """Whether a file that is named as JSON Lines is one array over many lines."""
    first, line_break, _ = stream.peek().lstrip().partition(b"\n")
    return bool(line_break) and first.startswith(b"[") and not is_json(first)


def json_lines(stream: io.BufferedReader) -> Iterator[Lines]:
    line = 1
    while block := block_of(stream, line):
        if b"\n" not in block:
            block = block.replace(b"\r", b"\n")
        breaks = block.count(b"\n")
        last = block[block.rfind(b"\n") + 1 :]
        if last.strip() and not is_json(last):
            raise BadFile(
                "the file ends in a line that is no whole JSON value. Is it cut short?", line + breaks
            )
        yield Lines(line, block)
        line += breaks


class _Values:
    """A window on a text that holds JSON values."""

    def __init__(self, stream: io.BufferedReader) -> None:
        self.file = io.TextIOWrapper(stream, "utf-8")
        self.text, self.at, self.line = "", 0, 1

    def _widen(self) -> bool:
        held = len(self.text) - self.at
        if held > LARGEST_RECORD:
            raise too_long(self.line)
        more = self.file.read(max(BLOCK_BYTES, held))
        if more:
            self.text, self.at = self.text[self.at :] + more, 0
        return bool(more)

    def advance(self, end: int) -> None:
        self.line += self.text.count("\n", self.at, end)
        self.at = end

    def peek(self) -> str:
        """The next character that is no space, or nothing at the end."""
        while True:
            if space := _SPACE.match(self.text, self.at):
                self.advance(space.end())
            if self.at < len(self.text) or not self._widen():
                return self.text[self.at : self.at + 1]

    def take(self, mark: str) -> bool:
        found = self.peek() == mark
        self.at += found
        return found

    def value(self) -> tuple[int, str]:
        self.peek()
        while True:
            try:
                end = _DECODER.raw_decode(self.text, self.at)[1]
            except json.JSONDecodeError as error:
                at_edge = error.msg.startswith("Unterminated") or len(self.text) - error.pos < 16
                if at_edge and self._widen():
                    continue
                self.advance(error.pos)
                hint = ". Is the file cut short?" if at_edge else ""
                raise BadFile(f"invalid JSON: {error.msg}{hint}", self.line) from None
            except RecursionError:
                raise BadFile("the record is nested too deeply", self.line) from None
            # A number may go on behind the window's edge.
            if len(self.text) - end > 2 or not self._widen():
                found = self.line, self.text[self.at : end]
                self.advance(end)
                return found

    def __iter__(self) -> Iterator[tuple[int, str]]:
        if not self.take("["):
            while self.peek():
                yield self.value()
            return
        if not self.take("]"):
            yield self.value()
            while self.take(","):
                yield self.value()
            if not self.take("]"):
                raise BadFile("invalid JSON: expected a comma or ]. Is the file cut short?", self.line)
        if self.peek():
            raise BadFile("more follows the array. For JSON Lines, give --format jsonl.", self.line)


def json_values(stream: io.BufferedReader) -> Iterator[list[Value]]:
    """An array's items, or else values that follow each other."""
    batch, size = [], 0
    for number, (line, text) in enumerate(_Values(stream), 1):
        batch.append((number, line, text))
        size += len(text) + 100
        if size >= BLOCK_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
