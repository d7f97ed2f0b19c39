"""pg-ckpt consume."""

import signal
import threading
from collections.abc import Sequence

from .. import into
from ..kafka import consume
from ._output import note
from ._target import Destination, Target, session


def run(
    to: Destination,
    brokers: str,
    group: str,
    topics: Sequence[str],
    settings: Sequence[tuple[str, str]],
    max_rejects: int,
    source: str | None,
    dsn: str,
) -> int:
    prefix = f"kafka/{group}/"
    with session(dsn) as db:
        target = Target(db, prefix, to)
        target.advise_guard(db)
    stop = threading.Event()
    signal.signal(signal.SIGINT, lambda *_: stop.set())
    note(f"loading {', '.join(topics)} into {target.name}. To follow it: pg-ckpt status {prefix} --watch")
    config = dict(settings) | {"bootstrap.servers": brokers, "group.id": group}
    write = into(to.table, to.doc_column, to.on_conflict, to.extra_fields)
    consume(dsn, config, topics, write, source=source, max_rejects=max_rejects, stop=stop)
    return 0
