package ckpt;

import static ckpt.internal.Backoff.LOG;

import ckpt.internal.Backoff;
import ckpt.internal.Holders;
import ckpt.internal.Session;
import ckpt.internal.Sql;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

import javax.sql.DataSource;

/**
 * A lease on one key, and the transactions that its token guards. It is for one thread at a time.
 * It keeps one connection of the DataSource, and borrows a second for each renewal.
 */
public final class Lease implements AutoCloseable {
    /** Reads the position, and loads what follows it. */
    @FunctionalInterface
    public interface Attempt {
        void run() throws SQLException, IOException, InterruptedException;
    }

    /** The terms of a lease that is not yet held. */
    public static final class Request {
        private final DataSource dataSource;
        private final String key;
        private String holder = Holders.unique();
        private Duration ttl = Holders.DEFAULT_TTL;
        private String source;
        private Consumer<SQLException> onLost = error -> {};

        private Request(DataSource dataSource, String key) {
            this.dataSource = Objects.requireNonNull(dataSource, "dataSource");
            this.key = Objects.requireNonNull(key, "key");
        }

        /** This worker's name. One that restarts under the same name need not wait. */
        public Request holder(String name) {
            holder = Objects.requireNonNull(name, "holder");
            return this;
        }

        /** How long a dead worker keeps the key, and a transaction may wait between statements. */
        public Request ttl(Duration span) {
            ttl = Holders.checked(span);
            return this;
        }

        /** What the key's positions are positions in. Another source throws OtherSource. */
        public Request source(String name) {
            source = name;
            return this;
        }

        /** Called from the heartbeat's thread when the lease can no longer be renewed. */
        public Request onLost(Consumer<SQLException> action) {
            onLost = Objects.requireNonNull(action, "onLost");
            return this;
        }

        /** Waits for the lease. A database that cannot be reached at the first try is an error. */
        public Lease acquire() throws SQLException, InterruptedException {
            try (Session session = new Session(dataSource, ttl)) {
                session.transaction(
                        db -> {
                            Session.require(db);
                            return null;
                        });
                Backoff backoff = new Backoff();
                for (boolean told = false; ; told = true) {
                    try {
                        String token = session.transaction(this::take);
                        if (token != null) {
                            return new Lease(this, new BigInteger(token));
                        }
                        LOG.log(
                                told ? Level.DEBUG : Level.WARNING,
                                "waiting for the lease on " + key);
                        Thread.sleep(1000);
                    } catch (SQLException error) {
                        Thread.sleep(backoff.delayAfter(error).toMillis());
                    }
                }
            }
        }

        private String take(Connection db) throws SQLException {
            String call = "SELECT ckpt.lease_acquire(?, ?, ?::interval, timeout => ?::interval)";
            String token = Sql.value(db, call, key, holder, ttl, ttl);
            // In one transaction, so that a worker on the wrong source takes nothing over.
            if (token != null && source != null) {
                Sql.value(db, "SELECT ckpt.source_check(?, ?, ?::numeric)", key, source, token);
            }
            return token;
        }
    }

    private final String key;
    private final Duration ttl;
    private final BigInteger token;
    private final Session session;
    private final Heartbeat heartbeat;
    private final Backoff backoff = new Backoff();

    private Lease(Request request, BigInteger token) {
        this.key = request.key;
        this.ttl = request.ttl;
        this.token = token;
        session = new Session(request.dataSource, ttl);
        heartbeat = Heartbeat.start(request.dataSource, key, token, ttl, request.onLost);
        LOG.log(Level.INFO, request.holder + " has the lease on " + key);
    }

    public static Request on(DataSource dataSource, String key) {
        return new Request(dataSource, key);
    }

    public String key() {
        return key;
    }

    public BigInteger token() {
        return token;
    }

    /** The key's cursor as last committed, or 0 for none. */
    public BigInteger cursor() throws SQLException {
        String found =
                session.transaction(
                        db -> Sql.value(db, "SELECT checkpoint_id FROM ckpt.cursor_get(?)", key));
        return found == null ? BigInteger.ZERO : new BigInteger(found);
    }

    /** The key's watermark as last committed, as JSON, or null for none. */
    public String watermark() throws SQLException {
        return session.transaction(db -> Sql.value(db, "SELECT ckpt.watermark_get(?)", key));
    }

    /** Tells ckpt.status where the source ends, as a cursor position, so that it shows the lag. */
    public void reportEnd(long sourceEnd) {
        session.report(key, token, BigInteger.valueOf(sourceEnd), null);
    }

    /** Tells ckpt.status why this worker is failing. retry does so by itself. */
    public void reportError(Throwable error) {
        session.report(key, token, null, error);
    }

    /** Commits the work, unless another worker has taken the key. */
    public void transaction(Work work) throws SQLException, IOException {
        commit(work, "ckpt.fence_check(?, ?)", key, token);
    }

    /** Commits the work with a move of the cursor. A refusal comes before the work. */
    public void advance(long expected, long position, Work work) throws SQLException, IOException {
        advance(BigInteger.valueOf(expected), BigInteger.valueOf(position), work);
    }

    /** The same, for positions up to 2^64-1. */
    public void advance(BigInteger expected, BigInteger position, Work work)
            throws SQLException, IOException {
        advance(expected, position, null, work);
    }

    /** The same, with a digest of the batch. A repeat with another one throws OtherContent. */
    public void advance(BigInteger expected, BigInteger position, byte[] digest, Work work)
            throws SQLException, IOException {
        String call = "ckpt.cursor_advance(?, ?, ?, ?, ?::bytea, ?::interval)";
        commit(work, call, key, expected, position, token, digest, ttl);
    }

    /** Commits the work with a move of the watermark. Both are JSON, and expected may be null. */
    public void advanceWatermark(String expected, String watermark, Work work)
            throws SQLException, IOException {
        String call = "ckpt.watermark_advance(?, ?::jsonb, ?::jsonb, ?, ?::interval)";
        commit(work, call, key, expected, watermark, token, ttl);
    }

    /**
     * Runs the attempt, and again after each error that a retry can cure. It must read the position
     * each time, because only that tells whether a COMMIT that got no reply has landed.
     */
    public void retry(Attempt attempt) throws SQLException, IOException, InterruptedException {
        while (true) {
            try {
                attempt.run();
                return;
            } catch (SQLException error) {
                Thread.sleep(backoff.delayAfter(error).toMillis());
            }
        }
    }

    private void commit(Work work, String call, Object... arguments)
            throws SQLException, IOException {
        session.guarded(work, call, arguments);
        backoff.reset();
    }

    /** Releases the lease, so that the next worker need not wait for it to lapse. */
    @Override
    public void close() {
        heartbeat.stop();
        try (session) {
            session.release(Map.of(key, token));
        } catch (SQLException error) {
            LOG.log(
                    Level.WARNING,
                    "the lease on " + key + " is left to lapse: " + error.getMessage());
        }
    }
}
