package ckpt.debezium;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * How far a stream of PostgreSQL's changes has been loaded.
 *
 * <p>Debezium's own offset cannot tell apart the records of one change, such as the delete and the
 * insert of a new primary key. So the stream is always resumed between two transactions, and what
 * was loaded of the next one is counted off here. Within a transaction the LSNs never fall.
 *
 * @param boundary the end of the last whole transaction, or 0 for wherever the slot is
 * @param lsn of the last record after that, or 0 for none
 * @param count of the records with that LSN
 */
record StreamPosition(long boundary, long lsn, long count) {
    static final StreamPosition AT_SLOT = new StreamPosition(0, 0, 0);

    static boolean isSnapshot(Map<String, ?> offset) {
        return offset.containsKey("snapshot");
    }

    /** An unfinished snapshot starts again, and has no position in the stream. */
    static boolean isUnfinishedSnapshot(Map<String, ?> offset) {
        return isSnapshot(offset)
                && !Boolean.TRUE.equals(offset.get("snapshot_completed"))
                && !Boolean.TRUE.equals(offset.get("last_snapshot_record"));
    }

    /** From a stored offset, which is Debezium's own if it was adopted. */
    static StreamPosition of(Map<String, ?> offset) {
        if (!offset.containsKey("lsn_proc")) {
            return new StreamPosition(number(offset, "lsn"), 0, 0);
        }
        Object type = offset.get("messageType");
        if (type == null
                || type.equals("BEGIN")
                || type.equals("COMMIT")
                || isLoneMessage(offset)) {
            return new StreamPosition(number(offset, "lsn_commit"), 0, 0);
        }
        return new StreamPosition(
                number(offset, "lsn_commit"),
                number(offset, "lsn"),
                Math.max(number(offset, "lsn_events_processed"), 1));
    }

    /** The position after the streamed record with this offset. */
    StreamPosition afterChange(Map<String, ?> offset) {
        StreamPosition start = afterCommitOf(offset);
        if (isLoneMessage(offset)) {
            return start;
        }
        long at = number(offset, "lsn");
        return new StreamPosition(start.boundary, at, at == start.lsn ? start.count + 1 : 1);
    }

    /** A heartbeat tells only of transactions that have ended. */
    StreamPosition afterHeartbeat(Map<String, ?> offset) {
        // It can come before the record of a lone message, with the same offset.
        return isLoneMessage(offset) ? this : afterCommitOf(offset);
    }

    private StreamPosition afterCommitOf(Map<String, ?> offset) {
        long commit = number(offset, "lsn_commit");
        return commit > boundary ? new StreamPosition(commit, 0, 0) : this;
    }

    StreamPosition atBoundary() {
        return new StreamPosition(boundary, 0, 0);
    }

    boolean isAfter(StreamPosition other) {
        if (boundary != other.boundary) {
            return boundary > other.boundary;
        }
        return lsn != other.lsn ? lsn > other.lsn : count > other.count;
    }

    /** The offset to store, in a form that Debezium's own stores could resume from. */
    Map<String, Object> stored(Map<String, ?> lastOffset) {
        Map<String, Object> offset = new HashMap<>(lastOffset);
        offset.put("lsn", lsn == 0 ? boundary : lsn);
        offset.put("lsn_proc", offset.get("lsn"));
        offset.put("lsn_events_processed", count);
        if (boundary != 0) {
            offset.put("lsn_commit", boundary);
        }
        if (lsn == 0) {
            offset.put("messageType", "COMMIT");
        }
        return offset;
    }

    /** With no lsn_proc, the connector passes on every transaction that commits after lsn. */
    Map<String, Object> forResuming() {
        return boundary == 0 ? Map.of("lsn", 0L) : Map.of("lsn", boundary, "lsn_commit", boundary);
    }

    /**
     * For a plain engine, which would skip the other records at its last LSN: the same offset, but
     * at the start of its transaction. The offset of another connector stays as it is.
     */
    static Map<String, ?> atTransactionStart(Map<String, ?> offset) {
        if (!offset.containsKey("lsn_proc") || isSnapshot(offset)) {
            return offset;
        }
        Map<String, Object> rewound = new HashMap<>(offset);
        rewound.keySet().removeAll(List.of("lsn_proc", "lsn_events_processed", "messageType"));
        rewound.putAll(of(offset).forResuming());
        return rewound;
    }

    /** A logical message outside any transaction, which is a boundary itself. */
    private static boolean isLoneMessage(Map<String, ?> offset) {
        return "MESSAGE".equals(offset.get("messageType"))
                && number(offset, "lsn") == number(offset, "lsn_commit");
    }

    private static long number(Map<String, ?> offset, String field) {
        return offset.get(field) instanceof Number number ? number.longValue() : 0;
    }
}
