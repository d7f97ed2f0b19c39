"""The errors that need a person, each with the SQL that repairs it."""

from psycopg.sql import quote

from .._errors import Error, OtherSource, PositionLost, about
from ._partition import Partition


def topic_recreated(partition: Partition, topic_id: str) -> Error:
    key = quote(partition.key)
    return about(
        partition.key,
        OtherSource,
        f"the offsets of {partition.key} are not from this topic {partition.topic}, whose id is {topic_id}: "
        "it was re-created, or this is another cluster, which needs another prefix. To load the new topic "
        "from its start, run this for each of its keys whose source in ckpt.status is not that id: "
        f"BEGIN; CALL ckpt.source_reset({key}, {quote(topic_id)}); "
        f"CALL ckpt.cursor_rewind({key}, 0); COMMIT;",
    )


def position_lost(partition: Partition, low: int, high: int, reason: str) -> Error | None:
    """None where the position is sound after all."""
    key, offset = quote(partition.key), partition.position.offset
    if offset < low:
        message = (
            f"the broker deleted offsets {offset} to {low - 1} of {partition.key} before they were loaded. "
            f"To go on without them, run: CALL ckpt.cursor_skip({key}, {offset}, {low});"
        )
    elif offset <= high and "truncation" not in reason:
        return None
    else:
        message = (
            f"the log of {partition.key} was truncated below offset {offset}, and now ends at {high}: "
            f"{reason}. Rows from the lost records stay in your tables. To load the records that took their "
            "place, run this with the offset at which the log was cut: "
            f"CALL ckpt.cursor_rewind({key}, OFFSET);"
        )
    return about(partition.key, PositionLost, message)
