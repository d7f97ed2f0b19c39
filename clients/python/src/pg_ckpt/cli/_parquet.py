"""Parquet as JSON Lines. A row's number stands for its line."""

from collections.abc import Iterator

import pyarrow
import pyarrow.compute as compute
import pyarrow.parquet
from pyarrow import types

from ._columns import Array, Records, fields_for, joined
from ._files import BLOCK_BYTES, BadFile, Fault, Lines, compression_of
from ._json import to_json
from ._target import Target


def _add(records: Records, field: str, values: Array) -> None:
    if types.is_dictionary(values.type):
        values = values.dictionary_decode()
    kind = values.type
    if types.is_integer(kind) or types.is_boolean(kind) or types.is_decimal(kind):
        records.add_json(field, values.cast("string"))
    elif types.is_floating(kind):
        text = values.cast("string")
        records.add_json(field, compute.if_else(compute.is_finite(values), text, joined('"', text, '"')))
    elif types.is_timestamp(kind):
        text = compute.replace_substring(values.cast("string"), " ", "T")
        records.add_json(field, joined('"', text, '"'))
    elif types.is_string(kind) or types.is_large_string(kind) or isinstance(kind, pyarrow.JsonType):
        records.add_text(field, values.cast("string"))
    else:
        texts = list(map(to_json, values.to_pylist(maps_as_pydicts="strict")))
        records.add_json(field, pyarrow.array(texts, pyarrow.string()))


def parquet_lines(path: str, target: Target) -> Iterator[Lines | Fault]:
    if compression_of(path):
        raise BadFile("Parquet is read from its end, and has its own compression. Unpack the file first.")
    # An open file, since pyarrow would take a name for a URL.
    with open(path, "rb") as file:
        try:
            reader = pyarrow.parquet.ParquetFile(
                file, buffer_size=1 << 16, pre_buffer=False, page_checksum_verification=True
            )
            fields = fields_for(reader.schema_arrow.names, target, None)
            line = 1
            for number in range(reader.num_row_groups):
                group = reader.metadata.row_group(number)
                rows = min(8192, 1 + BLOCK_BYTES * group.num_rows // max(group.total_byte_size, 1))
                for batch in reader.iter_batches(rows, [number], use_threads=False):
                    records = Records(target)
                    for field, values in zip(fields, batch.columns):
                        _add(records, field, values)
                    yield from records.lines(line)
                    line += batch.num_rows
        except (pyarrow.ArrowException, OSError, ValueError, KeyError) as error:
            raise BadFile(f"cannot be read as Parquet: {error}") from None
