"""A record's bytes and its origin, as ckpt.ingest and ckpt.rejects have them."""

import json
from typing import Any


def is_message(record: object) -> bool:
    return type(record).__name__ == "Message" and hasattr(record, "offset")


def _are_messages(records: list[Any]) -> bool:
    return len(set(map(type, records))) == 1 and is_message(records[0])


def bytes_of(record: Any) -> bytes | None:
    """None for a tombstone. Half a surrogate pair stays what it is, so that its record is found bad."""
    if record is None or isinstance(record, bytes):
        return record
    if isinstance(record, str):
        return record.encode(errors="surrogatepass")
    if isinstance(record, bytearray | memoryview):
        return bytes(record)
    if is_message(record):
        return bytes_of(record.value())
    raise TypeError(
        f"into takes records that are bytes, strings or Kafka messages, and not {type(record).__name__}: "
        "json.dumps makes a string of one"
    )


def values_of(records: list[Any]) -> list[bytes | None]:
    if _are_messages(records):
        records = list(map(type(records[0]).value, records))
    return records if set(map(type, records)) == {bytes} else list(map(bytes_of, records))


def kept_form(record: object) -> bytes | None:
    """A user's own write takes any record. It is kept as JSON if it can be."""
    try:
        return bytes_of(record)
    except TypeError:
        try:
            return json.dumps(record, default=str).encode()
        except (TypeError, ValueError):
            return bytes_of(repr(record))


def origins_of(records: list[Any], place: str | None) -> list[str]:
    """place is where a load stood before this batch. Kafka's messages have none, and name themselves."""
    if place is None:
        return [f"{record.topic()}/{record.partition()}:{record.offset()}" for record in records]
    return [f"after {place}, record {number}" for number in range(1, len(records) + 1)]
