"""Finding files, and opening them as bytes or text."""

import codecs
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, AnyStr, NamedTuple

from ._output import BadData, Refusal

BLOCK_BYTES = 2 << 20
LARGEST_RECORD = 64 << 20
MALFORMED_ROW = "22P04"  # the SQLSTATE of a Fault

FORMATS = {
    "jsonl": (".jsonl", ".ndjson"),
    "json": (".json",),
    "csv": (".csv", ".tsv", ".tab"),
    "parquet": (".parquet", ".pq"),
}
_COMPRESSIONS = {".gz": "gzip", ".gzip": "gzip", ".zst": "zstd", ".zstd": "zstd"}


@dataclass(frozen=True)
class Reading:
    """What the user has said about the files."""

    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None


class Lines(NamedTuple):
    """JSON Lines, with each record on the line where it starts in its file."""

    first: int
    data: bytes


class Fault(NamedTuple):
    """A record that cannot be made into JSON."""

    line: int
    record: bytes
    message: str


class BadFile(BadData):
    """Its reader does not know the file's name."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line

    def within(self, name: str) -> BadData:
        return BadData(f"{name}:{self.line}: {self}" if self.line else f"{name}: {self}")


def too_long(line: int) -> BadFile:
    return BadFile(f"this record does not end within the limit of {LARGEST_RECORD >> 20} MiB", line)


def compression_of(path: str) -> str | None:
    return _COMPRESSIONS.get(os.path.splitext(path)[1].lower())


def suffix_of(path: str) -> str:
    return os.path.splitext(os.path.splitext(path)[0] if compression_of(path) else path)[1].lower()


def format_of(path: str) -> str:
    suffix = suffix_of(path)
    for name, suffixes in FORMATS.items():
        if suffix in suffixes:
            return name
    raise Refusal(f"{path}: the name does not end in .jsonl, .json, .csv or .parquet, so give --format")


def walk(paths: Iterable[str]) -> Iterator[str]:
    """A folder stands for all below it, but for names with a leading . or _, which writers use for drafts."""
    for path in paths:
        if os.path.isdir(path):
            yield from walk(os.path.join(path, n) for n in sorted(os.listdir(path)) if n[0] not in "._")
        else:
            yield path


@contextmanager
def opened(path: str, encoding: str | None) -> Iterator[io.BufferedReader]:
    """The content as UTF-8, without a byte order mark."""
    with open(path, "rb") as file:
        try:
            stream = file
            if compression := compression_of(path):
                import pyarrow

                stream = io.BufferedReader(pyarrow.CompressedInputStream(file, compression))
            if stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                encoding = encoding or "utf-16"
            if encoding:
                import pyarrow

                source = pyarrow.PythonFile(stream, "r")
                stream = io.BufferedReader(pyarrow.transcoding_input_stream(source, encoding, "utf-8"))
            if stream.peek(3).startswith(codecs.BOM_UTF8):
                stream.read(3)
            yield stream
        except UnicodeError as error:
            raise BadFile(
                f"the text is not {encoding or 'UTF-8'} ({getattr(error, 'reason', error)}). "
                "Name its encoding, as in --encoding cp1252."
            ) from None
        except OSError as error:
            if error.errno:
                raise
            raise BadFile(f"the file is damaged or cut short: {error}") from None


def block_of(stream: IO[AnyStr], line: int) -> AnyStr:
    """The next whole lines, of which the first has this number."""
    block = stream.read(BLOCK_BYTES)
    rest = stream.readline(LARGEST_RECORD)
    if len(rest) == LARGEST_RECORD:
        raise too_long(line + max(len(block.splitlines()) - 1, 0))
    return block + rest
