package ckpt.debezium;

import static ckpt.internal.Sql.literal;

import ckpt.CkptException;
import ckpt.internal.Sql;

import org.postgresql.replication.LogSequenceNumber;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Properties;

/**
 * The PostgreSQL server that a connector reads, as it is now.
 *
 * @param identity an LSN means something only on one timeline of one cluster
 * @param slotPosition what the slot has been told to forget, or null where there is no slot
 */
record SourceServer(
        String identity, long walEnd, String slot, Long slotPosition, boolean slotLost) {
    /** Asks over a replication connection, which the connector's role must be allowed anyway. */
    static SourceServer describe(Settings settings) throws SQLException {
        String address =
                settings.required("database.hostname")
                        + ":"
                        + settings.all().getOrDefault("database.port", "5432");
        String url =
                "jdbc:postgresql://"
                        + address
                        + "/"
                        + URLEncoder.encode(
                                settings.required("database.dbname"), StandardCharsets.UTF_8);
        Properties options = new Properties();
        options.setProperty("user", settings.required("database.user"));
        options.setProperty("socketTimeout", "60");
        for (String prefix : List.of("database.", "driver.")) {
            settings.all()
                    .forEach(
                            (name, value) -> {
                                if (name.startsWith(prefix)) {
                                    options.setProperty(name.substring(prefix.length()), value);
                                }
                            });
        }
        options.setProperty("replication", "database");
        options.setProperty("assumeMinServerVersion", "10");
        options.setProperty("preferQueryMode", "simple");

        String slot = settings.all().getOrDefault("slot.name", "debezium");
        try (Connection db = DriverManager.getConnection(url, options)) {
            List<String> system = Sql.row(db, "IDENTIFY_SYSTEM");
            String query =
                    """
                    SELECT confirmed_flush_lsn, wal_status FROM pg_catalog.pg_replication_slots
                    WHERE slot_name = ? AND confirmed_flush_lsn IS NOT NULL
                    """;
            List<String> state = Sql.row(db, query, slot);
            return new SourceServer(
                    "system %s timeline %08X database %s"
                            .formatted(system.get(0), Long.parseLong(system.get(1)), system.get(3)),
                    LogSequenceNumber.valueOf(system.get(2)).asLong(),
                    slot,
                    state.isEmpty() ? null : LogSequenceNumber.valueOf(state.get(0)).asLong(),
                    state.contains("lost"));
        } catch (SQLException error) {
            throw new SQLException(
                    "the source at " + address + ": " + error.getMessage(),
                    error.getSQLState(),
                    error);
        }
    }

    /** The connector would go on from wherever the slot is, and lose what lies before that. */
    void requireChangesAfter(StreamPosition position, String key) throws CkptException {
        long boundary = position.boundary();
        String cause;
        if (slotPosition == null) {
            cause = "the source has no slot " + slot;
        } else if (slotLost) {
            cause = "the source has invalidated the slot " + slot;
        } else if (boundary != 0 && slotPosition > boundary) {
            cause =
                    "the slot "
                            + slot
                            + " is already at "
                            + text(slotPosition)
                            + ": it has another reader or was made anew, or the sink was restored";
        } else if (boundary > walEnd) {
            cause = "the source's log ends at %s, so it was restored".formatted(text(walEnd));
        } else {
            return;
        }
        String message =
                """
                %1$s needs the changes after %2$s, but %3$s. To start again with a snapshot, drop \
                the slot, empty your tables and run: CALL ckpt.bookmark_delete(%4$s, \
                ckpt.lease_acquire(%4$s, 'operator', '1 s', force => true));\
                """;
        throw new CkptException.PositionLost(
                key, message.formatted(key, text(boundary), cause, literal(key)));
    }

    private static String text(long lsn) {
        return LogSequenceNumber.valueOf(lsn).asString();
    }
}
