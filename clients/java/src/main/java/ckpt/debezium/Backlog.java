package ckpt.debezium;

import ckpt.Lease;
import ckpt.internal.Backoff;
import ckpt.internal.Holders;
import ckpt.internal.Session;

import java.lang.System.Logger.Level;
import java.math.BigInteger;
import java.sql.SQLException;
import java.time.Duration;

import javax.sql.DataSource;

/**
 * Tells ckpt.status, from a thread, how many bytes of the source's log the slot has yet to pass.
 * The key has no cursor, so that number is both the source's end and the lag.
 */
final class Backlog implements AutoCloseable {
    private static final Duration INTERVAL = Duration.ofSeconds(10);

    private final Thread thread;
    private volatile boolean closed;

    Backlog(DataSource dataSource, Settings settings, Lease lease) {
        thread = new Thread(() -> watch(dataSource, settings, lease), "ckpt backlog");
        thread.setDaemon(true);
        thread.start();
    }

    private void watch(DataSource dataSource, Settings settings, Lease lease) {
        try {
            while (!closed) {
                try (Session session = new Session(dataSource, Holders.DEFAULT_TTL)) {
                    SourceServer source = SourceServer.describe(settings);
                    if (source.slotPosition() != null) {
                        long bytes = Math.max(source.walEnd() - source.slotPosition(), 0);
                        session.report(lease.key(), lease.token(), BigInteger.valueOf(bytes), null);
                    }
                } catch (SQLException error) {
                    Backoff.LOG.log(Level.DEBUG, "the backlog is not known", error);
                }
                Thread.sleep(INTERVAL.toMillis());
            }
        } catch (InterruptedException closing) {
            return;
        }
    }

    @Override
    public void close() {
        closed = true;
        thread.interrupt();
    }
}
