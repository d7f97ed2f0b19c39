package ckpt.kafka;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;

/** Where and how ckpt.ingest loads records of JSON. {@link KafkaLoader#into} makes one. */
public final class Into {
    private static final String INGEST =
            "SELECT rejected FROM ckpt.ingest(?, ?::text::regclass, ?, string_to_array(?, ' '), ?,"
                    + " ?, ?, ?)";

    // An array holds at most 1 GB, and both sides keep copies of it.
    private static final long CALL_BYTES = 32 << 20;

    private final String table;
    private final String docColumn;
    private final String onConflict;
    private final String extraFields;

    Into(String table, String docColumn, String onConflict, String extraFields) {
        this.table = Objects.requireNonNull(table, "table");
        this.docColumn = docColumn;
        this.onConflict = oneOf("onConflict", onConflict, "reject", "ignore", "update");
        this.extraFields = oneOf("extraFields", extraFields, "reject", "ignore");
    }

    /** The whole record goes into this column, and not each field into that of its name. */
    public Into docColumn(String name) {
        return new Into(table, name, onConflict, extraFields);
    }

    /** For a duplicate key: reject, which is the default, ignore or update. */
    public Into onConflict(String choice) {
        return new Into(table, docColumn, choice, extraFields);
    }

    /** For a field without a column: reject, which is the default, or ignore. */
    public Into extraFields(String choice) {
        return new Into(table, docColumn, onConflict, choice);
    }

    /** Returns how many records it has set aside. */
    long ingest(Connection db, String key, List<byte[]> values, List<String> origins, long limit)
            throws SQLException {
        long rejected = 0;
        for (int start = 0, end = 0; start < values.size(); start = end) {
            for (long bytes = 0; end < values.size() && bytes < CALL_BYTES; end++) {
                bytes += values.get(end) == null ? 0 : values.get(end).length;
            }
            try (PreparedStatement call = db.prepareStatement(INGEST)) {
                call.setString(1, key);
                call.setString(2, table);
                call.setObject(3, values.subList(start, end).toArray(byte[][]::new));
                call.setString(4, String.join(" ", origins.subList(start, end)));
                call.setString(5, docColumn);
                call.setString(6, onConflict);
                call.setString(7, extraFields);
                call.setLong(8, limit - rejected);
                try (ResultSet row = call.executeQuery()) {
                    row.next();
                    rejected += row.getLong(1);
                }
            }
        }
        return rejected;
    }

    private static String oneOf(String name, String choice, String... choices) {
        if (!List.of(choices).contains(String.valueOf(choice))) {
            throw new IllegalArgumentException(
                    "%s must be one of %s, and is %s".formatted(name, List.of(choices), choice));
        }
        return choice;
    }
}
