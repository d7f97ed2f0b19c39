package ckpt.internal;

import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTransientException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** Which errors a retry can cure, and how long to wait before it. */
public final class Backoff {
    public static final Logger LOG = System.getLogger("ckpt");

    // SQLSTATEs, and classes of them, that a wait, a new connection and a new look at the position
    // can cure.
    private static final List<String> RETRYABLE =
            List.of(
                    "KP002", "KP003", "KP006", "KP008", "08", "25006", "25P03", "25P04", "40", "53",
                    "55P03", "57");

    private int failures;

    public static boolean isRetryable(SQLException error) {
        String state = error.getSQLState();
        // A pool that has run out of connections gives no SQLSTATE.
        return state == null
                ? error instanceof SQLTransientException || error instanceof SQLRecoverableException
                : RETRYABLE.stream().anyMatch(state::startsWith);
    }

    /** At the first try this more often means a wrong address than an outage. */
    public static boolean isUnreachable(SQLException error) {
        return error.getSQLState() == null || error.getSQLState().startsWith("08");
    }

    /** The wait before a retry. Throws the error if no retry can cure it. */
    public Duration delayAfter(SQLException error) throws SQLException {
        if (!isRetryable(error)) {
            throw error;
        }
        LOG.log(Level.WARNING, "retrying after " + error.getSQLState() + ": " + error.getMessage());
        failures = Math.min(failures + 1, 6);
        return Duration.ofMillis(ThreadLocalRandom.current().nextLong(25, 50) << failures);
    }

    public void reset() {
        failures = 0;
    }
}
