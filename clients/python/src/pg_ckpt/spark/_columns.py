"""Spark's types, and the text in which PostgreSQL reads them."""

import io

import pyarrow
from pyarrow import compute, csv
from pyspark.sql import Column, DataFrame, functions, types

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

_NESTED = (types.ArrayType, types.MapType, types.StructType, types.VariantType)
_NOT_FLAT = (*_NESTED, types.BinaryType, types.NullType)

# By default to_json leaves out NULL fields, and cuts times to milliseconds.
_JSON_OPTIONS = {
    "ignoreNullFields": "false",
    "timeZone": "UTC",
    "timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
    "timestampNTZFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSS",
}


def is_nested(kind: types.DataType) -> bool:
    return isinstance(kind, _NESTED)


def postgres_type(field: types.StructField) -> str:
    if is_nested(field.dataType):
        return "jsonb"
    if type(field.dataType) not in _POSTGRES_TYPES:
        raise TypeError(
            f"the sink cannot write {field.name}, a {field.dataType.simpleString()}: cast it first"
        )
    return _POSTGRES_TYPES[type(field.dataType)]


def flattened(frame: DataFrame) -> DataFrame:
    """With only types that Arrow writes as CSV in PostgreSQL's notation."""
    for field in frame.schema:
        postgres_type(field)
    if not any(isinstance(field.dataType, _NOT_FLAT) for field in frame.schema):
        return frame
    # By position, because a name with a dot or a backtick means something to Spark.
    names = [f"c{number}" for number in range(len(frame.schema))]
    numbered = frame.toDF(*names)
    return numbered.select(
        *(_flat(numbered[name], field.dataType).alias(name) for name, field in zip(names, frame.schema))
    )


def _flat(column: Column, kind: types.DataType) -> Column:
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


def csv_of(piece: pyarrow.RecordBatch) -> memoryview:
    """Arrow quotes every string and writes nothing for NULL, as COPY expects."""
    text = io.BytesIO()
    csv.write_csv(
        pyarrow.record_batch(list(map(_in_utc, piece.columns)), names=piece.schema.names),
        text,
        csv.WriteOptions(include_header=False),
    )
    return text.getbuffer()


def _in_utc(column: pyarrow.Array) -> pyarrow.Array:
    """Arrow writes a time with a zone ten times slower than one without, and rounds its offset."""
    if pyarrow.types.is_timestamp(column.type) and column.type.tz:
        text = column.cast(pyarrow.timestamp(column.type.unit)).cast(pyarrow.string())
        return compute.binary_join_element_wise(text, "Z", "")
    return column
