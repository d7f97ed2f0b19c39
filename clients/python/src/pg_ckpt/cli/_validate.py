"""pg-ckpt validate."""

from collections.abc import Iterator, Sequence

import psycopg

from .._database import Connection, rows
from ._documents import Documents
from ._files import FORMATS, BadFile, opened, suffix_of, walk
from ._json import json_lines, json_values
from ._kind import define
from ._output import counted, describe, note, result
from ._target import as_usage, session

Violation = tuple[int | None, str | None, str, str]  # its line, path, code and message

_VIOLATIONS = """
SELECT number, path, code, message
FROM unnest(%b::bytea[]) WITH ORDINALITY AS given (doc, number),
     ckpt.violations(%s, convert_from(doc, 'UTF8')::jsonb) WITH ORDINALITY AS found (path, code, message, n)
ORDER BY number, n
"""


class Checker:
    def __init__(self, db: Connection, kind: str, each: bool, encoding: str | None) -> None:
        self.db, self.kind, self.each, self.encoding = db, kind, each, encoding
        self.documents = 0

    def _check(self, batch: Sequence[tuple[int, bytes]]) -> Iterator[tuple[int, str | None, str, str]]:
        """A record that is no JSON fails the query, and is found by halving."""
        try:
            with self.db.transaction():
                found = rows(self.db, _VIOLATIONS, [text for _, text in batch], self.kind)
        except psycopg.DataError as error:
            if len(batch) > 1:
                yield from self._check(batch[: len(batch) // 2])
                yield from self._check(batch[len(batch) // 2 :])
                return
            found = [(1, None, "json", describe(error).replace("\n", ": "))]
        self.documents += len(batch)
        for number, path, code, message in found:
            yield batch[number - 1][0], path, code, message

    def _violations(self, path: str) -> Iterator[Violation]:
        if suffix_of(path) in FORMATS["jsonl"]:
            with opened(path, self.encoding) as stream:
                for first, data in json_lines(stream):
                    yield from self._check([x for x in enumerate(data.split(b"\n"), first) if x[1].strip()])
        elif self.each and suffix_of(path) in FORMATS["json"]:
            with opened(path, self.encoding) as stream:
                for values in json_values(stream):
                    yield from self._check([(line, text.encode()) for _, line, text in values])
        else:
            file = Documents(path, self.encoding)
            for place, where, code, message in self._check([(n, t.encode()) for n, t in file.texts.items()]):
                yield file.line_of(place, where or ""), where, code, message

    def violations(self, path: str) -> Iterator[Violation]:
        try:
            yield from self._violations(path)
        except BadFile as error:
            yield error.line, None, "file", str(error)


def run(
    kind: str | None,
    schema: str | None,
    root: str | None,
    each: bool,
    lint: bool,
    encoding: str | None,
    dsn: str,
    as_json: bool,
    files: Sequence[str],
) -> int:
    faults = unread = 0
    with session(dsn) as db, db.transaction(force_rollback=True):
        kind = kind or "pg_temp.schema"
        with as_usage():
            if schema:
                # A kind for this transaction, so that the verdicts are those of pg-ckpt kind.
                define(db, "kind_create", kind, schema, encoding, root=root, lint=lint)
            rows(db, "SELECT ckpt.is_valid(%s, 'null')", kind)
        checker = Checker(db, kind, each, encoding)
        for file in walk(files):
            try:
                for line, path, code, message in checker.violations(file):
                    faults += 1
                    text = ": ".join(filter(None, (f"{file}:{line}" if line else file, path, message)))
                    result(
                        as_json,
                        f"{text} ({code})",
                        file=file,
                        line=line,
                        path=path,
                        code=code,
                        message=message,
                    )
            except OSError as error:
                if not error.filename:
                    raise
                unread += 1
                note(describe(error))
    if not as_json:
        result(False, f"Found {counted(faults, 'fault')} in {counted(checker.documents, 'document')}.")
    return 2 if unread else 1 if faults else 0
