package ckpt.internal;

import ckpt.CkptException;
import ckpt.Work;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;

import javax.sql.DataSource;

/** One thread's connection, which is opened again after an error, and its transactions. */
public final class Session implements AutoCloseable {
    /** The statements of one transaction, and their result. */
    @FunctionalInterface
    public interface Body<T, E extends Exception> {
        T run(Connection db) throws SQLException, E;
    }

    // A release only spares the next worker a wait, so it must not hold up an exit.
    public static final Duration RELEASE_WAIT = Duration.ofSeconds(2);

    private final DataSource dataSource;
    private Connection connection;

    public Session(DataSource dataSource) {
        this.dataSource = dataSource;
    }

    /** Commits the body, or rolls it back and throws. */
    public <T, E extends Exception> T transaction(Body<T, E> body) throws SQLException, E {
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

    /**
     * Runs this call and then the work, in the open transaction. If the process freezes there for
     * ttl, the server ends the transaction, so that a takeover can go on.
     */
    public static void guarded(
            Connection db, Duration ttl, Work work, String call, Object... arguments)
            throws SQLException, IOException {
        String id =
                Sql.value(
                        db,
                        "SELECT pg_current_xact_id(), " + idleLimit(ttl) + ", " + call,
                        arguments);
        work.run(db);
        // After an error that the work caught, the driver's commit() would roll back and say
        // nothing.
        if (!id.equals(Sql.value(db, "SELECT pg_current_xact_id_if_assigned()"))) {
            throw new SQLException(
                    "the writes committed or rolled back their transaction", "2D000");
        }
    }

    /** An expression that limits how long the transaction may wait for its client. */
    public static String idleLimit(Duration ttl) {
        long milliseconds = Math.min(ttl.toMillis(), Integer.MAX_VALUE);
        return "set_config('idle_in_transaction_session_timeout', '" + milliseconds + "', true)";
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
