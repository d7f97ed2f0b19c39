package ckpt.internal;

import ckpt.CkptException;
import ckpt.Work;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.TreeSet;

import javax.sql.DataSource;

/**
 * One thread's connection, which is opened again after an error, and its transactions. If the
 * process freezes in one for ttl, the server ends it, so that a takeover can go on.
 */
public final class Session implements AutoCloseable {
    /** The statements of one transaction, and their result. */
    @FunctionalInterface
    public interface Body<T, E extends Exception> {
        T run(Connection db) throws SQLException, E;
    }

    // A release only spares the next worker a wait, so it must not hold up an exit.
    private static final Duration RELEASE_WAIT = Duration.ofSeconds(2);

    private final DataSource dataSource;
    private final Duration ttl;
    private final String idleLimit;
    private Connection connection;
    private Watchdog watchdog;

    public Session(DataSource dataSource, Duration ttl) {
        this.dataSource = dataSource;
        this.ttl = ttl;
        long milliseconds = Math.min(ttl.toMillis(), Integer.MAX_VALUE);
        idleLimit =
                "set_config('idle_in_transaction_session_timeout', '" + milliseconds + "', true)";
    }

    /** Commits the body, or rolls it back and throws. The body must be quick. */
    public <T> T transaction(Body<T, SQLException> body) throws SQLException {
        return commit(
                db -> {
                    Sql.value(db, "SELECT " + idleLimit);
                    return body.run(db);
                });
    }

    /** Commits this call and then the user's work. Only one statement comes before the work. */
    public void guarded(Work work, String call, Object... arguments)
            throws SQLException, IOException {
        boolean wasOpen = connection != null;
        try {
            attempt(work, call, arguments);
        } catch (SQLException error) {
            // The server may have ended the connection while the caller was reading its source.
            // What it has read is still good.
            String state = String.valueOf(error.getSQLState());
            boolean ended = state.startsWith("08") || state.startsWith("57P");
            if (!wasOpen || !ended || watchdog.transactionId != null) {
                throw error;
            }
            attempt(work, call, arguments);
        }
    }

    private void attempt(Work work, String call, Object... arguments)
            throws SQLException, IOException {
        String start = "SELECT pg_current_xact_id(), " + idleLimit + ", " + call;
        commit(
                db -> {
                    String id = Sql.value(db, start, arguments);
                    watchdog.transactionId = id;
                    work.run(db);
                    // After an error that the work caught, commit() would roll back and say
                    // nothing.
                    if (!id.equals(Sql.value(db, "SELECT pg_current_xact_id_if_assigned()"))) {
                        throw endedByWrites();
                    }
                    return null;
                });
    }

    public static SQLException endedByWrites() {
        return new SQLException("the writes committed or rolled back their transaction", "2D000");
    }

    /** As transaction, for a body that writes, and may wait for something outside the database. */
    public <T> T longTransaction(Body<T, SQLException> body) throws SQLException {
        return commit(
                db -> {
                    watchdog.transactionId =
                            Sql.value(db, "SELECT pg_current_xact_id(), " + idleLimit);
                    return body.run(db);
                });
    }

    public void renew(String key, BigInteger token) throws SQLException {
        transaction(
                db -> Sql.value(db, "SELECT ckpt.lease_renew(?, ?, ?::interval)", key, token, ttl));
    }

    /**
     * Tells ckpt.status the source's end or an error. It never throws, and is false in an outage.
     */
    public boolean report(String key, BigInteger token, BigInteger sourceEnd, Throwable error) {
        String call = "SELECT ckpt.status_report(?, ?::numeric, ?::numeric, ?::text)";
        String text = error == null ? null : describe(error);
        try {
            transaction(db -> Sql.value(db, call, key, token, sourceEnd, text));
            return true;
        } catch (SQLException failure) {
            Backoff.LOG.log(
                    Level.INFO,
                    "the status of " + key + " was not reported: " + failure.getMessage());
            return !Backoff.isRetryable(failure);
        }
    }

    private static String describe(Throwable error) {
        StringBuilder text = new StringBuilder(error.toString());
        for (Throwable note : error.getSuppressed()) {
            text.append('\n').append(note.getMessage());
        }
        return text.toString().replace('\0', ' ');
    }

    /** Releases each key's lease, in the order of the keys. */
    public void release(Map<String, BigInteger> tokens) throws SQLException {
        transaction(
                db -> {
                    limitLockWaits(db, RELEASE_WAIT);
                    for (String key : new TreeSet<>(tokens.keySet())) {
                        Sql.value(db, "SELECT ckpt.lease_release(?, ?)", key, tokens.get(key));
                    }
                    return null;
                });
    }

    private <T, E extends Exception> T commit(Body<T, E> body) throws SQLException, E {
        boolean usable = false;
        try {
            if (connection == null) {
                connection = dataSource.getConnection();
                connection.setAutoCommit(false);
            }
            try (Watchdog deadline = new Watchdog(dataSource, connection, ttl)) {
                watchdog = deadline;
                T result = runUnwrapped(body);
                connection.commit();
                usable = true;
                return result;
            }
        } catch (SQLException error) {
            SQLException typed = CkptException.from(error);
            usable = typed instanceof CkptException && rolledBack();
            if (connection != null && String.valueOf(error.getSQLState()).startsWith("57")) {
                // It may have an outdated library, so a pool must not hand it out again.
                abort(connection);
            }
            throw typed;
        } finally {
            if (!usable) {
                close();
            }
        }
    }

    /** Frameworks wrap an SQLException, which would hide an outage from the loops that retry. */
    private <T, E extends Exception> T runUnwrapped(Body<T, E> body) throws SQLException, E {
        try {
            return body.run(connection);
        } catch (RuntimeException wrapper) {
            for (Throwable cause = wrapper; cause != null; cause = cause.getCause()) {
                if (cause instanceof SQLException error && Backoff.isRetryable(error)) {
                    throw error;
                }
            }
            throw wrapper;
        }
    }

    public static void limitLockWaits(Connection db, Duration wait) throws SQLException {
        Sql.value(db, "SELECT set_config('lock_timeout', ?, true)", wait);
    }

    /**
     * Throws NotInstalled, or 57000 while an update is pending, when a newer function would be
     * unknown.
     */
    public static void require(Connection db) throws SQLException {
        String name = db.getCatalog();
        try {
            Sql.value(db, "SELECT ckpt.has_access('', 'read')");
        } catch (SQLException error) {
            if (!"3F000".equals(error.getSQLState()) && !"42883".equals(error.getSQLState())) {
                throw error;
            }
            throw new CkptException.NotInstalled(
                    "the database \"%s\" lacks the extension ckpt: run CREATE EXTENSION ckpt CASCADE there"
                            .formatted(name));
        }
    }

    static void abort(Connection db) {
        try {
            db.abort(Runnable::run);
        } catch (SQLException error) {
            Backoff.LOG.log(Level.DEBUG, "aborting a connection", error);
        }
    }

    private boolean rolledBack() {
        try {
            connection.rollback();
            return true;
        } catch (SQLException broken) {
            return false;
        }
    }

    @Override
    public void close() {
        if (connection == null) {
            return;
        }
        // A pool may commit what is open when it takes a connection back.
        rolledBack();
        try {
            connection.close();
        } catch (SQLException error) {
            Backoff.LOG.log(Level.DEBUG, "closing a broken connection", error);
        }
        connection = null;
    }
}
