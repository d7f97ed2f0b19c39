package ckpt.kafka;

import static ckpt.internal.Sql.literal;

import ckpt.CkptException;

/** The errors that need a person, each with the SQL that repairs it. */
final class Repairs {
    private Repairs() {}

    static CkptException topicRecreated(Partition partition, String topicId) {
        String message =
                """
                the offsets of %1$s are not from this topic %2$s, whose id is %3$s: it was \
                re-created, or this is another cluster, which needs another prefix. To load the \
                new topic from its start, run this for each of its keys whose source in \
                ckpt.status is not that id: BEGIN; CALL ckpt.source_reset(%4$s, %5$s); \
                CALL ckpt.cursor_rewind(%4$s, 0); COMMIT;\
                """;
        String key = partition.key;
        return new CkptException.OtherSource(
                key,
                message.formatted(
                        key, partition.place.topic(), topicId, literal(key), literal(topicId)));
    }

    static CkptException deleted(Partition partition, long start) {
        String message =
                """
                the broker deleted offsets %2$s to %3$s of %1$s before they were loaded. To go on \
                without them, run: CALL ckpt.cursor_skip(%4$s, %2$s, %5$s);\
                """;
        String key = partition.key;
        return new CkptException.PositionLost(
                key,
                message.formatted(
                        key, partition.position.offset(), start - 1, literal(key), start));
    }

    static CkptException truncated(Partition partition, long end) {
        String message =
                """
                the log of %s was truncated below offset %s: its end offset is %s, or was that \
                before new records came. Rows from the lost records stay in your tables. To load \
                the records that took their place, run this with the offset at which the log was \
                cut: CALL ckpt.cursor_rewind(%s, OFFSET);\
                """;
        String key = partition.key;
        return new CkptException.PositionLost(
                key, message.formatted(key, partition.position.offset(), end, literal(key)));
    }
}
