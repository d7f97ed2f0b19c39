"""Parquet as JSON Lines. A row's number stands for its line."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow
import pyarrow.compute as compute
import pyarrow.parquet
from pyarrow import types

from ._columns import Array, Records, fields_for, joined
from ._files import BLOCK_BYTES, BadFile, Fault, Lines, compression_of
from ._json import to_json
from ._target import Target

_SAMPLE_ROWS, _MOST_ROWS = 32, 8192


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


def _size(pieces: list[Lines | Fault]) -> int:
    return sum(len(piece.data if isinstance(piece, Lines) else piece.record) for piece in pieces)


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

            def pieces_of(batch: Any, line: int) -> list[Lines | Fault]:
                records = Records(target)
                for field, values in zip(fields, batch.columns):
                    _add(records, field, values)
                return list(records.lines(line))

            # The file's own sizes count a repeated value once, so the rows read last are measured too.
            line, row_bytes = 1, 0
            for number in range(reader.num_row_groups):
                group = reader.metadata.row_group(number)
                if not group.num_rows:
                    continue
                if not row_bytes:
                    for batch in islice(reader.iter_batches(_SAMPLE_ROWS, [number], use_threads=False), 1):
                        row_bytes = _size(pieces_of(batch, line)) // batch.num_rows
                rows = 1 + BLOCK_BYTES // max(row_bytes, group.total_byte_size // group.num_rows, 1)
                for batch in reader.iter_batches(min(rows, _MOST_ROWS), [number], use_threads=False):
                    yield from (pieces := pieces_of(batch, line))
                    line, row_bytes = line + batch.num_rows, _size(pieces) // batch.num_rows
        except (pyarrow.ArrowException, OSError, ValueError, KeyError) as error:
            raise BadFile(f"cannot be read as Parquet: {error}") from None
