package ckpt.internal;

import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

import javax.sql.DataSource;

/**
 * A deadline for one transaction on a connection that may go silent while TCP stays up, as behind a
 * hung proxy. The server ends a transaction that it does not hear from, so the client waits only as
 * long as the server still has it.
 */
final class Watchdog implements AutoCloseable {
    private static final long SLACK_MILLISECONDS = 1000;
    private static final ScheduledThreadPoolExecutor TIMER =
            new ScheduledThreadPoolExecutor(1, Watchdog::daemon);

    static {
        TIMER.setRemoveOnCancelPolicy(true);
    }

    private final DataSource dataSource;
    private final Connection connection;
    private final Duration ttl;
    private Future<?> alarm;
    private boolean closed;
    volatile String transactionId;

    Watchdog(DataSource dataSource, Connection connection, Duration ttl) {
        this.dataSource = dataSource;
        this.connection = connection;
        this.ttl = ttl;
        setAlarm();
    }

    private static Thread daemon(Runnable work) {
        Thread thread = new Thread(work, "ckpt watchdog");
        thread.setDaemon(true);
        return thread;
    }

    /** A call may wait for its key for ttl. */
    private synchronized void setAlarm() {
        if (!closed) {
            long wait = 2 * ttl.toMillis() + SLACK_MILLISECONDS;
            alarm = TIMER.schedule(() -> daemon(this::look).start(), wait, TimeUnit.MILLISECONDS);
        }
    }

    private void look() {
        if (transactionId != null && isInProgress()) {
            setAlarm();
            return;
        }
        synchronized (this) {
            if (!closed) {
                Backoff.LOG.log(
                        Level.WARNING, "the database has gone silent, so its connection is closed");
                Session.abort(connection);
            }
        }
    }

    private boolean isInProgress() {
        String query = "SELECT pg_xact_status(?::xid8)";
        try (Session session = new Session(dataSource, ttl)) {
            return "in progress"
                    .equals(session.transaction(db -> Sql.value(db, query, transactionId)));
        } catch (SQLException error) {
            // A server or a pool that has no connection to spare is alive.
            return error.getSQLState() == null || error.getSQLState().equals("53300");
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        alarm.cancel(false);
    }
}
