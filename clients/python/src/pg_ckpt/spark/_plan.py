"""What Spark has planned for a micro-batch."""

import hashlib
from typing import Any, NamedTuple

from pyspark.sql import DataFrame


class Plan(NamedTuple):
    batch_id: int
    query_id: str  # kept in the checkpoint directory, so a new directory has a new one
    run_id: str  # new at each start of the query
    digest: bytes


def plan_of(batch: DataFrame, batch_id: int) -> Plan:
    """The digest is of the batch's entry in the offset log, which Spark writes once, before the first run.

    It has the time of planning. Its offsets alone would not do: a file source's only count the batches.
    """
    session: Any = batch.sparkSession
    query_id = session.sparkContext.getLocalProperty("sql.streaming.queryId")
    if not query_id:
        raise ValueError("the sink works only inside foreachBatch. For a batch DataFrame, use write_once")
    queries = session._jsparkSession.sharedState().activeStreamingQueries()
    query = queries.get(session._jvm.java.util.UUID.fromString(query_id))
    offsets = query.offsetLog()
    entry = offsets.fileManager().open(offsets.batchIdToPath(batch_id))
    try:
        return Plan(
            batch_id, query_id, query.runId().toString(), hashlib.sha256(entry.readAllBytes()).digest()
        )
    finally:
        entry.close()
