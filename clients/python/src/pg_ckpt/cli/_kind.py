"""pg-ckpt kind."""

import json
import os
import posixpath
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

import psycopg

from .._database import Connection
from ._documents import Documents
from ._files import BadFile
from ._output import note, result
from ._target import session

_MOST_FILES = 10_000


def _read(path: str, encoding: str | None) -> str:
    try:
        first, *others = Documents(path, encoding).texts.values()
        if others:
            raise BadFile("a schema is one document, and this file has several")
    except BadFile as error:
        raise error.within(path) from None
    return first


def _resolved(base: str, reference: str) -> str:
    """As the server does it. urljoin would drop a leading "..", and a schema need not have an $id."""
    if urlsplit(base).scheme or urlsplit(reference).scheme:
        return urljoin(base, reference)
    return posixpath.normpath(posixpath.join(posixpath.dirname(base), reference)) if reference else base


def _references(value: object, base: str, ids: set[str]) -> Iterator[tuple[str, str]]:
    """Each $ref without its fragment, as written and as resolved. Adds the $ids to ids."""
    if isinstance(value, dict):
        if isinstance(own := value.get("$id", value.get("id") if "$schema" in value else None), str):
            base = _resolved(base, urldefrag(own).url)
            ids.add(base)
        if isinstance(value.get("$ref"), str) and (written := urldefrag(value["$ref"]).url):
            yield written, _resolved(base, written)
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _references(item, base, ids)


def _gathered(path: str, encoding: str | None) -> tuple[str, str]:
    """The schema and its refs. What is no local file is left for the server to miss."""
    schema = _read(path, encoding)
    refs: dict[str, str] = {}
    ids: set[str] = set()
    pending = [(path, "", schema)]
    while pending and len(refs) < _MOST_FILES:
        path, base, text = pending.pop()
        for written, uri in list(_references(json.loads(text, parse_int=float), base, ids)):
            file = os.path.normpath(os.path.join(os.path.dirname(path), unquote(written)))
            if uri not in refs and uri not in ids and not urlsplit(written).scheme and os.path.isfile(file):
                refs[uri] = _read(file, encoding)
                pending.append((file, uri, refs[uri]))
    return schema, "{" + ",".join(f"{json.dumps(uri)}:{text}" for uri, text in refs.items()) + "}"


def _pass_on(notice: psycopg.errors.Diagnostic) -> None:
    note("\n".join(filter(None, (notice.message_primary, notice.message_detail, notice.message_hint))))


def define(db: Connection, call: str, name: str, file: str, encoding: str | None, **options: object) -> None:
    db.add_notice_handler(_pass_on)
    named = "".join(f", {option} => %s" for option in options)
    arguments = (name, *_gathered(file, encoding), *options.values())
    db.execute(f"CALL ckpt.{call}(%s, %s::jsonb, %s::jsonb{named})", arguments)


def run(name: str, file: str, alter: bool, validate: bool, dsn: str, as_json: bool, **options: Any) -> int:
    with session(dsn) as db:
        if alter:
            define(db, "kind_alter", name, file, validate=validate, **options)
        else:
            define(db, "kind_create", name, file, **options)
    result(as_json, f"The kind {name} has the schema of {file}.", kind=name, file=file)
    return 0
