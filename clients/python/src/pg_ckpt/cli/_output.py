"""Messages and results. Whatever users wrote reaches the terminal as text, never as its commands."""

import json
import logging
import re
import sys
from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING

import psycopg

from .._retry import state_of

if TYPE_CHECKING:
    from rich.table import Table

_UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

# The server's hints name SQL's arguments.
_AS_OPTIONS = {
    "extra_fields => 'ignore' or a doc_column": "--extra-fields ignore or --doc-column",
    "With doc_column": "With --doc-column",
    "lint => false": "--no-lint",
    "validate => false": "--no-validate",
}
_TOO_MANY = re.compile(r"Nothing was loaded, since more than max_rejects.*")
SET_ASIDE = "Mend it, or raise --max-rejects to set bad records aside."


class BadData(Exception):
    """The input is at fault."""

    __module__ = "builtins"  # so that ckpt.status names it without its module


class Refusal(Exception):
    """The command cannot do as it was told."""


def printable(text: object) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe(error: BaseException) -> str:
    if isinstance(error, psycopg.Error) and error.diag.message_primary:
        hint = _TOO_MANY.sub(SET_ASIDE, error.diag.message_hint or "")
        for in_sql, as_option in _AS_OPTIONS.items():
            hint = hint.replace(in_sql, as_option)
        return "\n".join(filter(None, (error.diag.message_primary, error.diag.message_detail, hint)))
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return "\n".join((str(error).strip() or type(error).__name__, *getattr(error, "__notes__", ())))


def exit_code_of(error: BaseException) -> int:
    return 1 if isinstance(error, BadData) or state_of(error).startswith(("22", "23")) else 2


def note(text: str) -> None:
    lines = (printable(line.strip()) for line in text.split("\n"))
    sys.stderr.write("pg-ckpt: " + "\n  ".join(lines) + "\n")


class Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def _plain(value: object) -> object:
    if isinstance(value, Decimal):
        return int(value)
    return value.isoformat() if isinstance(value, datetime) else str(value)


def result(as_json: bool, text: str, **fields: object) -> None:
    """One line, for a program or for a person."""
    sys.stdout.write((json.dumps(fields, default=_plain) if as_json else printable(text)) + "\n")


def new_table() -> "Table":
    from rich.table import Table

    return Table(box=None, pad_edge=False, padding=(0, 1), header_style="bold")
