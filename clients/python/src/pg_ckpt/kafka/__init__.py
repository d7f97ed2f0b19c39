"""Exactly-once from Kafka, on confluent-kafka."""

import threading
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from typing import Any

from confluent_kafka import Message

from .._database import Connection, interval
from .._runtimes import BlockingRuntime
from .._signals import on_sigterm
from .._writer import Writer
from ._member import LARGEST_POLL, Member

__all__ = ["consume"]


def consume(
    dsn: str,
    config: Mapping[str, Any],
    topics: Iterable[str],
    write: Callable[[Connection, list[Message]], object],
    *,
    prefix: str = "kafka/",
    batch_size: int = 1000,
    ttl: float | timedelta = 30,
    source: str | None = None,
    stop: threading.Event | None = None,
    max_rejects: int = 0,
) -> None:
    """Joins the consumer group of config, and commits each batch of records with its offsets.

    write(db, records) writes on db, and must not commit.
    A partition's key is the prefix and GROUP/TOPIC/PARTITION.
    ttl, in seconds, is how long a consumer that freezes in a transaction holds up its partitions.
    source stands in for the topics' ids on a broker that has none. Change it when a topic is re-created.
    max_rejects is how many bad records one batch may set aside in ckpt.rejects, under the prefix and GROUP/.

    Returns on SIGTERM or once stop is set, after the batch in hand. Raises what no retry can cure.
    """
    names = [topics] if isinstance(topics, str) else list(topics)
    for setting in "bootstrap.servers", "group.id":
        if not config.get(setting):
            raise ValueError(f"the config has no {setting}")
    if not names:
        raise ValueError("there is no topic to consume")
    if not 1 <= batch_size <= LARGEST_POLL:
        raise ValueError(f"batch_size must be from 1 to {LARGEST_POLL}, and is {batch_size}")

    stop = stop or threading.Event()
    with on_sigterm(stop.set):
        key_start = f"{prefix}{config['group.id']}"
        writer = Writer(BlockingRuntime(), write, f"{key_start}/", max_rejects)
        Member(dsn, config, names, writer, key_start, batch_size, interval(ttl), source).run(stop)
