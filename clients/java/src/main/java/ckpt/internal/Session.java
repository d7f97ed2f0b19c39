package ckpt.internal;

import ckpt.CkptException;
import ckpt.Work;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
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

    public Session(DataSource dataSource, Duration ttl) {
        this.dataSource = dataSource;
        this.ttl = ttl;
        long milliseconds = Math.min(ttl.toMillis(), Integer.MAX_VALUE);
        idleLimit =
                "set_config('idle_in_transaction_session_timeout', '" + milliseconds + "', true)";
    }

    /** Commits the body, or rolls it back and throws. */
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
        String start = "SELECT pg_current_xact_id(), " + idleLimit + ", " + call;
        commit(
                db -> {
                    String id = Sql.value(db, start, arguments);
                    work.run(db);
                    // After an error that the work caught, commit() would roll back and say
                    // nothing.
                    if (!id.equals(Sql.value(db, "SELECT pg_current_xact_id_if_assigned()"))) {
                        throw new SQLException(
                                "the writes committed or rolled back their transaction", "2D000");
                    }
                    return null;
                });
    }

    public void renew(String key, BigInteger token) throws SQLException {
        transaction(
                db -> Sql.value(db, "SELECT ckpt.lease_renew(?, ?, ?::interval)", key, token, ttl));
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
            T result = body.run(connection);
            connection.commit();
            usable = true;
            return result;
        } catch (SQLException error) {
            SQLException typed = CkptException.from(error);
            usable = typed instanceof CkptException && rolledBack();
            throw typed;
        } finally {
            if (!usable) {
                close();
            }
        }
    }

    public static void limitLockWaits(Connection db, Duration wait) throws SQLException {
        Sql.value(db, "SELECT set_config('lock_timeout', ?, true)", wait);
    }

    /** Asks for a function and not for the extension, which a PL/Proxy database does not have. */
    public static void require(Connection db, String function) throws SQLException {
        List<String> found =
                Sql.row(
                        db,
                        """
                        SELECT current_database(), count(*), count(*) FILTER (WHERE proname = ?::name)
                        FROM pg_catalog.pg_proc WHERE pronamespace = to_regnamespace('ckpt')
                        """,
                        function);
        String where = "the database \"" + found.get(0) + "\"";
        if (found.get(1).equals("0")) {
            throw new CkptException.NotInstalled(
                    where + " lacks the extension ckpt: run CREATE EXTENSION ckpt CASCADE there");
        }
        if (found.get(2).equals("0")) {
            throw new CkptException.NotInstalled(
                    where + " has too old a version of ckpt: run ALTER EXTENSION ckpt UPDATE");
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
