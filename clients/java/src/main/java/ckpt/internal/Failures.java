package ckpt.internal;

import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The errors of the user's own work at one position. One that keeps coming is no outage. */
public final class Failures {
    private static final int MOST = 5;

    // These say nothing about the batch: a held or paused key, a standby, a full disk and a
    // pending update.
    private static final List<String> WAITED_OUT =
            List.of("KP006", "KP008", "25006", "53100", "57000");

    private final Map<String, Integer> counts = new HashMap<>();

    public static boolean isWaitedOut(SQLException error) {
        return WAITED_OUT.contains(String.valueOf(error.getSQLState()));
    }

    /** Throws once this kind of error has come too often. */
    public void add(SQLException error, String key, Duration ttl) throws SQLException {
        String state = String.valueOf(error.getSQLState());
        // The server's last words may be lost with the connection that it ends.
        boolean lost = state.startsWith("08") || state.equals("25P03");
        if (counts.merge(lost ? "lost" : state, 1, Integer::sum) < MOST) {
            return;
        }
        counts.clear();
        String message =
                "%s%nThis has happened %d times at one position of %s."
                        .formatted(error.getMessage(), MOST, key);
        if (lost) {
            message +=
                    " The server ends a transaction that waits for ttl (%d ms) between two statements:"
                                    .formatted(ttl.toMillis())
                            + " do slow work before the writes, or raise ttl.";
        }
        throw new SQLException(message, error.getSQLState(), error);
    }

    public void reset() {
        counts.clear();
    }
}
