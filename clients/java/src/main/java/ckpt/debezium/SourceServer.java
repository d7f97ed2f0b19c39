package ckpt.debezium;

import ckpt.CkptException;
import ckpt.Lease;
import ckpt.internal.Sql;

import org.postgresql.replication.LogSequenceNumber;
import org.postgresql.util.PSQLException;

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
    /**
     * Statements on a replication connection, which the connector's role must be allowed anyway.
     */
    private interface Task<T> {
        T run(Connection db) throws SQLException;
    }

    static SourceServer describe(Settings settings) throws SQLException {
        String slot = settings.all().getOrDefault("slot.name", "debezium");
        return run(settings, db -> describe(db, slot));
    }

    private static SourceServer describe(Connection db, String slot) throws SQLException {
        List<String> system = Sql.row(db, "IDENTIFY_SYSTEM");
        String query =
                """
                SELECT confirmed_flush_lsn, wal_status FROM pg_catalog.pg_replication_slots
                WHERE slot_name = ? AND slot_type = 'logical'
                """;
        List<String> state = Sql.row(db, query, slot);
        return new SourceServer(
                "system %s timeline %08X database %s"
                        .formatted(system.get(0), Long.parseLong(system.get(1)), system.get(3)),
                LogSequenceNumber.valueOf(system.get(2)).asLong(),
                slot,
                state.isEmpty() || state.get(0) == null
                        ? null
                        : LogSequenceNumber.valueOf(state.get(0)).asLong(),
                state.contains("lost"));
    }

    /** Drops the slot if this same database has one of its name. */
    void dropSlot(Settings settings) throws SQLException {
        String drop =
                """
                SELECT pg_catalog.pg_drop_replication_slot(slot_name)
                FROM pg_catalog.pg_replication_slots
                WHERE slot_name = ? AND database = current_database()
                """;
        run(
                settings,
                db ->
                        identity.equals(describe(db, slot).identity)
                                ? Sql.row(db, drop, slot)
                                : null);
    }

    private static <T> T run(Settings settings, Task<T> task) throws SQLException {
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

        try (Connection db = DriverManager.getConnection(url, options)) {
            return task.run(db);
        } catch (SQLException error) {
            throw new SQLException(
                    "the source at " + address + ": " + error.getMessage(), stateOf(error), error);
        }
    }

    /** Gives a passing failure of the source an SQLSTATE that is retried. */
    static String stateOf(SQLException error) {
        boolean fromDriver =
                error instanceof PSQLException known && known.getServerErrorMessage() == null;
        return switch (String.valueOf(error.getSQLState())) {
            // A slot is in use until the source has noticed that its last reader is gone.
            case "55006" -> "55P03";
            // Several threads share the stream. When it breaks, one gets the connection's error,
            // the others are told that it is not active, and the engine reports any one of them.
            case "55000" -> fromDriver ? "08006" : "55000";
            default -> error.getSQLState();
        };
    }

    /** Records this source for the lease's key, or refuses it if the key has another. */
    void check(Connection sink, Lease lease) throws SQLException {
        Sql.value(sink, "SELECT ckpt.source_check(?, ?, ?)", lease.key(), identity, lease.token());
    }

    /** The connector would go on from wherever the slot is, and lose what lies before that. */
    void requireChangesAfter(StreamPosition position, String key, long revision)
            throws CkptException {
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
                "%s needs the changes after %s, but %s. %s"
                        .formatted(key, text(boundary), cause, Snapshots.repair(key, revision));
        throw new CkptException.PositionLost(key, message);
    }

    private static String text(long lsn) {
        return LogSequenceNumber.valueOf(lsn).asString();
    }
}
