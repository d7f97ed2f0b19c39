package ckpt.debezium;

import ckpt.Lease;
import ckpt.internal.Sql;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;

import java.io.IOException;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/** Offsets as bookmarks. The data is the JSON that Debezium's own stores keep. */
final class Bookmarks {
    static final ObjectMapper JSON = new ObjectMapper();
    static final String OWNER = "debezium";
    static final long ANY_REVISION = -1;

    /** A key with no bookmark has the offset null, at revision 0. */
    record Stored(String offset, long revision) {
        boolean has(String json) throws IOException {
            return JSON.readTree(String.valueOf(offset))
                    .equals(JSON.readTree(String.valueOf(json)));
        }
    }

    private Bookmarks() {}

    static Map<String, Object> parse(String offset) throws IOException {
        return JSON.readValue(offset, new TypeReference<>() {});
    }

    static Stored get(Connection db, String key) throws SQLException {
        List<String> row =
                Sql.row(db, "SELECT data, revision FROM ckpt.bookmark_get(?, ?, 1)", key, OWNER);
        return row.isEmpty()
                ? new Stored(null, 0)
                : of(new Lease.Bookmark(row.get(0), Long.parseLong(row.get(1))));
    }

    static Stored of(Lease.Bookmark found) {
        return new Stored("null".equals(found.data()) ? null : found.data(), found.revision());
    }

    static Stored put(
            Connection db, String key, BigInteger token, String offset, long expectedRevision)
            throws SQLException {
        // The source forgets what it is told has been stored, so a crash must not undo this commit.
        String call =
                """
                SELECT ckpt.bookmark_put_returning(?, ?, 1, ?::jsonb, ?::numeric, ?),
                    CASE current_setting('synchronous_commit')
                        WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END
                """;
        String revision =
                Sql.value(db, call, key, OWNER, String.valueOf(offset), token, expectedRevision);
        return new Stored(offset, Long.parseLong(revision));
    }
}
