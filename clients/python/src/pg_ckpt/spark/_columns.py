"""Spark's types, and the text in which PostgreSQL reads them."""

from pyspark.sql import Column, functions, types

_POSTGRES_TYPES: dict[type[types.DataType], str] = {
    types.BooleanType: "boolean",
    types.ByteType: "smallint",
    types.ShortType: "smallint",
    types.IntegerType: "integer",
    types.LongType: "bigint",
    types.FloatType: "real",
    types.DoubleType: "double precision",
    types.DecimalType: "numeric",
    types.StringType: "text",
    types.CharType: "text",
    types.VarcharType: "text",
    types.NullType: "text",
    types.BinaryType: "bytea",
    types.DateType: "date",
    types.TimestampType: "timestamptz",
    types.TimestampNTZType: "timestamp",
}

# By default to_json leaves out NULL fields, and cuts times to milliseconds.
_JSON_OPTIONS = {
    "ignoreNullFields": "false",
    "timeZone": "UTC",
    "timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
    "timestampNTZFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSS",
}


def is_nested(kind: types.DataType) -> bool:
    return isinstance(kind, types.ArrayType | types.MapType | types.StructType | types.VariantType)


def postgres_type(field: types.StructField) -> str:
    if is_nested(field.dataType):
        return "jsonb"
    if type(field.dataType) not in _POSTGRES_TYPES:
        raise TypeError(
            f"the sink cannot write {field.name}, a {field.dataType.simpleString()}: cast it first"
        )
    return _POSTGRES_TYPES[type(field.dataType)]


def flat(column: Column, kind: types.DataType) -> Column:
    """The column in a type that Arrow writes as CSV in PostgreSQL's notation."""
    column = _with_hex(column, kind)
    if is_nested(kind):
        return functions.to_json(column, _JSON_OPTIONS)
    return column.cast("string") if isinstance(kind, types.NullType) else column


def _with_hex(column: Column, kind: types.DataType) -> Column:
    """Binary values at any depth in hex. to_json would write base64, which bytea takes for text."""
    if "binary" not in kind.simpleString():
        return column
    if isinstance(kind, types.ArrayType):
        return functions.transform(column, lambda item: _with_hex(item, kind.elementType))
    if isinstance(kind, types.MapType):
        column = functions.transform_keys(column, lambda key, _: _with_hex(key, kind.keyType))
        return functions.transform_values(column, lambda _, item: _with_hex(item, kind.valueType))
    if isinstance(kind, types.StructType):
        fields = [_with_hex(column[field.name], field.dataType).alias(field.name) for field in kind]
        return functions.when(column.isNotNull(), functions.struct(*fields))
    return functions.concat(functions.lit("\\x"), functions.lower(functions.hex(column)))
