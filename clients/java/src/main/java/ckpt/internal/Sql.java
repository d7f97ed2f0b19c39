package ckpt.internal;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Queries whose parameters and results are text, which is exact for ids up to 2^64-1. */
public final class Sql {
    private Sql() {}

    /** The columns of the first row, or none where there is no row. */
    public static List<String> row(Connection db, String query, Object... parameters)
            throws SQLException {
        try (PreparedStatement statement = db.prepareStatement(query)) {
            for (int i = 0; i < parameters.length; i++) {
                statement.setObject(i + 1, forDriver(db, parameters[i]));
            }
            List<String> columns = new ArrayList<>();
            try (ResultSet rows = statement.executeQuery()) {
                int count = rows.next() ? rows.getMetaData().getColumnCount() : 0;
                for (int i = 1; i <= count; i++) {
                    columns.add(rows.getString(i));
                }
            }
            return columns;
        }
    }

    /** The first column of the first row, or null where there is no row. */
    public static String value(Connection db, String query, Object... parameters)
            throws SQLException {
        List<String> row = row(db, query, parameters);
        return row.isEmpty() ? null : row.get(0);
    }

    /** For the repairs that messages name, which a person pastes. */
    public static String literal(String text) {
        return "'" + text.replace("'", "''") + "'";
    }

    private static Object forDriver(Connection db, Object parameter) throws SQLException {
        if (parameter instanceof BigInteger number) {
            return new BigDecimal(number);
        }
        if (parameter instanceof Duration span) {
            // Fits both an interval and a setting, whose value is a 32-bit integer.
            return Math.min(span.toMillis(), Integer.MAX_VALUE) + "ms";
        }
        if (parameter instanceof List<?> items) {
            return db.createArrayOf(
                    "text", items.stream().map(String::valueOf).toArray(String[]::new));
        }
        return parameter;
    }
}
