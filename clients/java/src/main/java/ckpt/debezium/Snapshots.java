package ckpt.debezium;

import static ckpt.internal.Sql.literal;

import ckpt.CkptException;

/** Why a snapshot cannot start, and how an operator asks for a new one. */
final class Snapshots {
    private Snapshots() {}

    /** The put is compared, so that it is the progress which a guarded table asks for. */
    static String repair(String key, long revision) {
        return """
        To start again with a snapshot, run: BEGIN; CALL ckpt.bookmark_put(%1$s, 'debezium', 1, \
        'null', ckpt.lease_acquire(%1$s, 'operator', '1 s', force => true), %2$d); \
        /* empty your tables */ COMMIT;\
        """
                .formatted(literal(key), revision);
    }

    static CkptException interrupted(String key, long revision) {
        String message =
                """
                the snapshot of %s was interrupted, so the tables have a part of it. A loader with \
                a reset callback and snapshot.mode=initial mends that by itself. %s\
                """;
        return new CkptException.PositionLost(key, message.formatted(key, repair(key, revision)));
    }

    static CkptException foreignSlot(String key, String slot) {
        String message =
                """
                %1$s needs a new slot for its snapshot, but the source has a slot %2$s that this \
                key did not make. Choose another slot.name. Or, if nothing needs that slot, on the \
                source run: SELECT pg_drop_replication_slot(%3$s);\
                """;
        return new CkptException.PositionLost(key, message.formatted(key, slot, literal(slot)));
    }
}
