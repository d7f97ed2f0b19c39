"""Which of Spark's values a column would round or cut without an error, and the cast that says so."""

import re
from dataclasses import dataclass, replace

import pyarrow
from pyarrow import compute
from pyspark.sql import types

from .._database import Connection, rows

_DIGITS = {"real": 6, "double precision": 15}
_SPARK_DIGITS = {"int": 10, "double": 15, "bigint": 19}


@dataclass(frozen=True)
class Type:
    """A type of PostgreSQL's. Its names are the server's own text, and base is what a domain stands for."""

    name: str
    base: str
    element: "Type | None" = None
    fields: "dict[str, Type] | None" = None


def columns_of(db: Connection, relation: int) -> dict[str, Type]:
    query = (
        "SELECT attname, atttypid, atttypmod, format_type(atttypid, atttypmod), "
        "typtype = 'b' AND typcategory <> 'A' "
        "FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type t ON t.oid = atttypid "
        "WHERE attrelid = %s AND attnum > 0 AND NOT attisdropped ORDER BY attnum"
    )
    return {
        column: Type(name, name) if is_plain else _type_of(db, oid, modifier)
        for column, oid, modifier, name, is_plain in rows(db, query, relation)
    }


def _type_of(db: Connection, oid: int, modifier: int) -> Type:
    query = (
        "SELECT format_type(oid, %s), typbasetype, typtypmod, typcategory = 'A', typelem, typrelid "
        "FROM pg_catalog.pg_type WHERE oid = %s"
    )
    [(name, base, base_modifier, is_array, element, relation)] = rows(db, query, modifier, oid)
    if base:
        return replace(_type_of(db, base, base_modifier), name=name)
    if is_array:
        return Type(name, name, element=_type_of(db, element, modifier))
    return Type(name, name, fields=columns_of(db, relation) if relation else None)


def require_fit(field: types.StructField, column: Type) -> None:
    name = _name(field.name)
    if (cast := _fitted(name, field.dataType, column)) != name:
        raise _refusal(field, column, cast)


def require_times_fit(field: types.StructField, column: Type, values: pyarrow.Array) -> None:
    """Goes by the values, because Spark has no type for times in whole seconds or milliseconds."""
    if (declared := re.match(r"timestamp\(([0-5])\)", column.base)) and pyarrow.types.is_timestamp(
        values.type
    ):
        digits = int(declared[1])
        cut = compute.floor_temporal(values, 10 ** (6 - digits), "microsecond")
        if not cut.equals(values):
            unit = "MILLISECOND" if digits >= 3 else "SECOND"
            cast = f"date_trunc('{unit}', {_name(field.name)})"
            raise _refusal(field, column, f"CAST({cast} AS {field.dataType.simpleString()})")


def _refusal(field: types.StructField, column: Type, cast: str) -> TypeError:
    return TypeError(
        f"{field.name} is a {field.dataType.simpleString()}, and its column of type {column.name} would keep "
        f"only a part of it. Widen the column, or select this in Spark: {cast} AS {_name(field.name)}"
    )


def _fitted(value: str, kind: types.DataType, target: Type) -> str:
    """Spark's SQL for as much of the value as the type keeps. That is the value itself if it keeps all."""
    if target.element:
        return _fitted_array(value, kind, target, target.element)
    if target.fields is not None:
        return _fitted_composite(value, kind, target.fields)
    if declared := re.fullmatch(r"numeric\((\d+),(\d+)\)", target.base):
        precision, scale = (min(int(number), 38) for number in declared.groups())
        if not isinstance(kind, types.IntegralType | types.NullType) and getattr(kind, "scale", 39) > scale:
            return f"CAST({value} AS DECIMAL({max(precision, scale)}, {scale}))"
    if target.base in _DIGITS:
        digits = _SPARK_DIGITS.get(kind.simpleString(), getattr(kind, "precision", 0))
        if digits > _DIGITS[target.base]:
            return f"CAST({value} AS {'FLOAT' if target.base == 'real' else 'DOUBLE'})"
    if target.base == "date" and isinstance(kind, types.TimestampType | types.TimestampNTZType):
        return f"CAST({value} AS DATE)"
    return value


def _fitted_array(value: str, kind: types.DataType, target: Type, element: Type) -> str:
    if isinstance(kind, types.VariantType):
        array, inner = f"CAST({value} AS ARRAY<VARIANT>)", _fitted("x", kind, element)
    elif isinstance(kind, types.ArrayType):
        # One type of PostgreSQL's serves arrays of any depth.
        deeper = isinstance(kind.elementType, types.ArrayType)
        array, inner = value, _fitted("x", kind.elementType, target if deeper else element)
    else:
        return value
    return value if inner == "x" else f"transform({array}, x -> {inner})"


def _fitted_composite(value: str, kind: types.DataType, fields: dict[str, Type]) -> str:
    if isinstance(kind, types.StructType):
        parts = {f.name: (f"{value}.{_name(f.name)}", f.dataType) for f in kind if f.name in fields}
    elif isinstance(kind, types.MapType | types.VariantType):
        # Nothing says which keys these have.
        is_map = isinstance(kind, types.MapType)
        mapping = value if is_map else f"CAST({value} AS MAP<STRING, VARIANT>)"
        item = kind.valueType if isinstance(kind, types.MapType) else kind
        parts = {name: (f"try_element_at({mapping}, {_text(name)})", item) for name in fields}
    else:
        return value
    kept = {name: _fitted(part, part_kind, fields[name]) for name, (part, part_kind) in parts.items()}
    if isinstance(kind, types.StructType) and all(
        name in kept and kept[name] == parts[name][0] for name in kind.names
    ):
        return value
    members = ", ".join(f"{_text(name)}, {part}" for name, part in kept.items())
    return f"if({value} IS NULL, NULL, named_struct({members}))"


def _name(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _text(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
