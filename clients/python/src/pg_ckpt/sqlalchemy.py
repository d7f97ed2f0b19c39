"""A column type for kinds. Importing this module also makes SQLAlchemy reflect them."""

import importlib.util
import re
from typing import Any

from sqlalchemy import Table, event, text
from sqlalchemy.dialects.postgresql import DOMAIN, JSONB
from sqlalchemy.dialects.postgresql.base import PGInspector
from sqlalchemy.engine import Inspector
from sqlalchemy.engine.interfaces import ReflectedColumn
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.types import TypeDecorator

__all__ = ["Kind"]

_NAME = re.compile(r"""(?:(?:[\w$]+|(?:"[^"]+")+)\.)?(?:[\w$]+|(?:"[^"]+")+)""")

# PostgreSQL leaves out the function's schema if that is in the search path.
_CHECK = re.compile(r"\bckpt\.\w+\(|\bassert_(kind|schema|valid)\(")


class Kind(TypeDecorator[Any]):
    """A column of a kind, which acts as JSONB. name is written as in SQL, such as "ml.run".

    None is stored as NULL, and not as JSON's null, which few kinds accept.
    """

    impl = JSONB
    cache_ok = True

    def __init__(self, name: str) -> None:
        super().__init__(none_as_null=True)
        if not _NAME.fullmatch(name):
            raise ValueError(f"a kind is named schema.name, and {name!r} is not")
        self.name = name

    def coerce_compared_value(self, op: Any, value: Any) -> Any:
        return self.impl_instance.coerce_compared_value(op, value)

    def __repr__(self) -> str:
        return f"Kind({self.name!r})"


@compiles(Kind, "postgresql")
def _type_name(kind: Kind, compiler: Any, **options: object) -> str:
    return kind.name


@event.listens_for(Table, "column_reflect")
def _reflect(inspector: Inspector, table: Table, column: ReflectedColumn) -> None:
    domain = column["type"]
    if (
        isinstance(domain, DOMAIN)
        and isinstance(domain.data_type, JSONB)
        and _CHECK.search(str(domain.check))
    ):
        assert isinstance(inspector, PGInspector)
        schema = domain.schema or next(
            found["schema"]
            for found in inspector.get_domains("*")
            if found["visible"] and found["name"] == domain.name
        )
        quote = inspector.dialect.identifier_preparer.quote
        column["type"] = Kind(f"{quote(schema)}.{quote(str(domain.name))}")


if importlib.util.find_spec("alembic"):
    from alembic.autogenerate import comparators

    @comparators.dispatch_for("column")
    def _compare(
        context: Any, change: Any, schema: object, table: object, name: object, *columns: Any
    ) -> None:
        """A model may spell the name in another way, or without a schema that is in the search path."""
        stored, wanted = columns
        if isinstance(stored.type, Kind) and isinstance(wanted.type, Kind):
            same = text("SELECT to_regtype(:stored) = to_regtype(:wanted)")
            names = {
                "stored": stored.type.compile(context.dialect),
                "wanted": wanted.type.compile(context.dialect),
            }
            if context.connection.scalar(same, names):
                stored.type, change.modify_type = wanted.type, None

    @comparators.dispatch_for("schema")
    def _import_in_migration(context: Any, operations: object, schemas: object) -> None:
        """Alembic names a user's type by its module, but does not import that."""
        users = context.opts.get("render_item")

        def render_item(what: str, item: object, context: Any) -> Any:
            if isinstance(item, Kind):
                context.imports.add("import pg_ckpt.sqlalchemy")
            return users(what, item, context) if users else False

        context.opts["render_item"] = render_item
