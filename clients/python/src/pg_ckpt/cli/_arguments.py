"""The commands and their options. Each imports its own code, so that none waits for another's libraries."""

import codecs
from collections.abc import Callable
from typing import Any, TypeVar

import click

from ._files import FORMATS, Reading
from ._output import note
from ._target import Destination

F = TypeVar("F", bound=Callable[..., Any])


def _together(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _choice(name: str, choices: str, help: str, default: str | None = None) -> Callable[[F], F]:
    kind = click.Choice(choices.split(), case_sensitive=False)
    return click.option(name, type=kind, default=default, show_default=True, help=help)


def _encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError as error:
        raise ValueError(error) from None


def _separator(given: str) -> str:
    separator = "\t" if given in ("tab", "\\t") else given
    if len(separator.encode()) != 1:
        raise ValueError("give one ASCII character, or tab")
    return separator


def _setting(given: str) -> tuple[str, str]:
    name, equals, value = given.partition("=")
    if not equals:
        raise ValueError("write name=value")
    return name, value


_dsn = click.option(
    "--dsn", envvar="DATABASE_URL", default="", help="The database. Default: DATABASE_URL, or PGHOST etc."
)
_common = _together(_dsn, click.option("--json", "as_json", is_flag=True, help="Print JSON Lines."))
_into = click.option("--into", metavar="TABLE", required=True, help="The table, named as in SQL.")
_fields = _together(
    click.option("--doc-column", metavar="COLUMN", help="Put each record whole into this jsonb column."),
    _choice("--extra-fields", "reject ignore", "What a field without a column does.", "reject"),
)
_conflicts = _choice("--on-conflict", "reject ignore update", "What a duplicate key does.", "reject")
_max_rejects = click.option(
    "--max-rejects",
    type=click.IntRange(0, 2**63 - 1),
    metavar="N",
    default=0,
    help="Set aside up to N bad records of each file or batch.  [default: 0]",
)
_dates = _choice("--dates", "dmy mdy ymd", "The order in dates such as 01/02/2026.")
_text = click.option("--encoding", type=_encoding, metavar="NAME", help="Such as cp1252.  [default: utf-8]")
_root = click.option("--root", metavar="POINTER", help="The schema's place, as '#/components/schemas/Order'.")
_lint = click.option("--lint/--no-lint", default=True, help="Refuse a schema whose checks would not run.")
_files = click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(readable=False))


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pg-ckpt")
def commands() -> None:
    """Loads files and topics into PostgreSQL exactly once, and shows every pipeline.

    Exits with 0, with 1 for bad data, and with 2 for anything else.
    """


@commands.command()
@click.option("--key", required=True, help="The key that remembers the loaded files.")
@_together(_into, _fields, _conflicts, _max_rejects)
@click.option("--jobs", type=click.IntRange(1), metavar="N", default=1, help="Load N files at a time.")
@click.option("--base", type=click.Path(True, False), help="Know files by their paths from this folder.")
@click.option("--allow-copies", is_flag=True, help="Load known content under a new name too.")
@_choice("--format", " ".join(FORMATS), "Default: by the file's name.")
@click.option("--separator", type=_separator, metavar="CHAR", help="Of CSV. Default: the header's.")
@_choice("--decimal", "point comma", "The decimal mark in CSV. The other groups thousands.")
@_together(_dates, _text, _common, _files)
def load(
    into: str,
    doc_column: str | None,
    extra_fields: Any,
    on_conflict: Any,
    dates: str | None,
    format: str | None,
    encoding: str | None,
    separator: str | None,
    decimal: str | None,
    **rest: Any,
) -> int:
    """Load each file exactly once.

    A FILE is JSON Lines, a JSON array, CSV or Parquet, also with gzip or zstd, or a folder of such files.
    """
    from ._load import Load

    destination = Destination(into, doc_column, extra_fields, on_conflict, dates)
    return Load(destination, Reading(format, encoding, separator, decimal), **rest).run()


@commands.command()
@click.option("--brokers", metavar="HOST:PORT,...", required=True)
@click.option("--group", required=True, help="The consumer group.")
@_together(_into, _fields, _conflicts, _max_rejects)
@click.option("-X", "settings", type=_setting, metavar="NAME=VALUE", multiple=True, help="For librdkafka.")
@click.option("--source", help="Stands in for the topics' ids on a broker that has none.")
@_dsn
@click.argument("topics", metavar="TOPIC...", nargs=-1, required=True)
def consume(into: str, doc_column: str | None, extra_fields: Any, on_conflict: Any, **rest: Any) -> int:
    """Load Kafka topics exactly once, until it is stopped."""
    from ._consume import run

    return run(Destination(into, doc_column, extra_fields, on_conflict), **rest)


@commands.command()
@click.argument("prefix", default="")
@click.option("--watch", is_flag=True, help="Keep it live.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Show the worst N.  [default: 20]")
@_common
def status(**options: Any) -> int:
    """Show pipelines and backups, the worst first."""
    from ._status import run

    return run(**options)


@commands.command()
@click.argument("key")
@click.option("--retry", is_flag=True, help="Load those that now pass. No row is overwritten.")
@click.option("--into", metavar="TABLE", help="The table for --retry.")
@_together(_fields, _dates)
@click.option("--discard", is_flag=True, help="Remove them for good.")
@_common
def rejects(
    key: str, retry: bool, into: str | None, discard: bool, dsn: str, as_json: bool, **fields: Any
) -> int:
    """List a key's rejects by cause, load them again, or discard them."""
    from . import _rejects

    if retry and discard:
        raise click.UsageError("Give --retry or --discard, not both.")
    if retry != bool(into):
        raise click.UsageError("--retry and --into go together.")
    if into:
        return _rejects.retry(dsn, key, Destination(into, **fields), as_json)
    return (_rejects.discard if discard else _rejects.show)(dsn, key, as_json)


@commands.command()
@click.option("--kind", help="A kind in the database.")
@click.option("--schema", metavar="FILE", help="A JSON Schema, in JSON or YAML.")
@click.option("--each", is_flag=True, help="Check each item of a JSON array, as load would load it.")
@_together(_root, _lint, _text, _common, _files)
def validate(kind: str | None, schema: str | None, root: str | None, **rest: Any) -> int:
    """Name each fault in JSON, JSON Lines or YAML files."""
    from ._validate import run

    if (kind is None) == (schema is None):
        raise click.UsageError("Give either --kind or --schema.")
    if root and kind:
        raise click.UsageError("--root goes with --schema.")
    return run(kind, schema, root, **rest)


@commands.command()
@click.argument("name")
@click.argument("file")
@click.option("--alter", is_flag=True, help="Change the kind's schema.")
@click.option("--validate/--no-validate", default=True, help="With --alter, check the stored rows.")
@_together(_root, _lint, _text, _common)
def kind(**options: Any) -> int:
    """Create a kind from a JSON Schema.

    FILE is JSON or YAML. The local files that its $refs name are gathered.
    """
    from ._kind import run

    return run(**options)


def run() -> int:
    try:
        return int(commands.main(prog_name="pg-ckpt", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
    except click.UsageError as error:
        note(f"{error.format_message()}\nSee {error.ctx.command_path if error.ctx else 'pg-ckpt'} --help.")
    except (click.Abort, SystemExit):
        note("stopped before the end")  # by Ctrl-C, SIGTERM, or a reader that has closed the pipe
    return 2
