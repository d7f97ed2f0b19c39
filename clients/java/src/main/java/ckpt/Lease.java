package ckpt;

import static ckpt.internal.Backoff.LOG;

import ckpt.internal.Backoff;
import ckpt.internal.Failures;
import ckpt.internal.Holders;
import ckpt.internal.Session;
import ckpt.internal.Sql;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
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

    /** A bookmark as JSON. A key with none has the data null, at revision 0. */
    public record Bookmark(String data, long revision) {}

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
            return new Lease(this, awaitToken(false));
        }

        private BigInteger awaitToken(boolean reached) throws SQLException, InterruptedException {
            try (Session session = new Session(dataSource, ttl)) {
                Backoff backoff = new Backoff();
                for (boolean told = false; ; told = true) {
                    try {
                        String token = session.transaction(this::take);
                        if (token != null) {
                            LOG.log(Level.INFO, holder + " has the lease on " + key);
                            return new BigInteger(token);
                        }
                        LOG.log(
                                told ? Level.DEBUG : Level.WARNING,
                                "waiting for the lease on " + key);
                        Thread.sleep(1000);
                    } catch (SQLException error) {
                        if (!reached && !told && Backoff.isUnreachable(error)) {
                            throw error;
                        }
                        Thread.sleep(backoff.delayAfter(error).toMillis());
                    }
                }
            }
        }

        private String take(Connection db) throws SQLException {
            Session.require(db);
            String call = "SELECT ckpt.lease_acquire(?, ?, ?::interval, timeout => ?::interval)";
            String token = Sql.value(db, call, key, holder, ttl, ttl);
            // In one transaction, so that a worker on the wrong source takes nothing over.
            if (token != null && source != null) {
                Sql.value(db, "SELECT ckpt.source_check(?, ?, ?::numeric)", key, source, token);
            }
            return token;
        }
    }

    private final Request request;
    private final String key;
    private final Duration ttl;
    private final Session session;
    private final Backoff backoff = new Backoff();
    private final Failures failures = new Failures();
    private volatile BigInteger token;
    private Heartbeat heartbeat;
    private SQLException beforeWork; // the last error that came from none of the user's code

    private Lease(Request request, BigInteger token) {
        this.request = request;
        this.key = request.key;
        this.ttl = request.ttl;
        session = new Session(request.dataSource, ttl);
        hold(token);
    }

    private void hold(BigInteger acquired) {
        token = acquired;
        heartbeat = Heartbeat.start(request.dataSource, key, token, ttl, request.onLost);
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
        List<String> found = read("SELECT checkpoint_id FROM ckpt.cursor_get(?)", key);
        return found.isEmpty() ? BigInteger.ZERO : new BigInteger(found.get(0));
    }

    /** The key's watermark as last committed, as JSON, or null for none. */
    public String watermark() throws SQLException {
        return read("SELECT ckpt.watermark_get(?)", key).get(0);
    }

    /** The key's bookmark as last committed, in that version. */
    public Bookmark bookmark(String owner, long version) throws SQLException {
        List<String> found =
                read("SELECT data, revision FROM ckpt.bookmark_get(?, ?, ?)", key, owner, version);
        return found.isEmpty()
                ? new Bookmark(null, 0)
                : new Bookmark(found.get(0), Long.parseLong(found.get(1)));
    }

    private List<String> read(String query, Object... parameters) throws SQLException {
        try {
            return session.transaction(db -> Sql.row(db, query, parameters));
        } catch (SQLException error) {
            beforeWork = error;
            throw error;
        }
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
     * Commits the work with the next bookmark, which is JSON, if the stored one is the expected.
     */
    public void advanceBookmark(
            String owner, long version, long expectedRevision, String data, Work work)
            throws SQLException, IOException {
        if (expectedRevision < 0) {
            throw new IllegalArgumentException(
                    "expectedRevision must be 0 or more, and is " + expectedRevision);
        }
        String call = "ckpt.bookmark_put_returning(?, ?, ?, ?::jsonb, ?, ?)";
        commit(work, call, key, owner, version, data, token, expectedRevision);
    }

    /**
     * Runs the attempt, and again after each error that a retry can cure. After a recovery or a
     * restore it first acquires the lease again. The attempt must read the position each time,
     * because only that tells whether a COMMIT has landed, and is still there.
     */
    public void retry(Attempt attempt) throws SQLException, IOException, InterruptedException {
        while (true) {
            try {
                attempt.run();
                return;
            } catch (CkptException.LeaseEnded error) {
                if (error.key() != null && !error.key().equals(key)) {
                    throw error;
                }
                LOG.log(Level.WARNING, "acquiring again after KP009: " + error.getMessage());
                heartbeat.stop();
                session.close();
                hold(request.awaitToken(true));
            } catch (SQLException error) {
                Thread.sleep(delayAfter(error).toMillis());
            } catch (IOException | RuntimeException error) {
                reportError(error);
                throw error;
            }
        }
    }

    private Duration delayAfter(SQLException error) throws SQLException {
        boolean retryable = Backoff.isRetryable(error);
        if (!retryable || (error != beforeWork && !Failures.isWaitedOut(error))) {
            reportError(error);
            if (retryable) {
                failures.add(error, key, ttl);
            }
        }
        return backoff.delayAfter(error);
    }

    private void commit(Work work, String call, Object... arguments)
            throws SQLException, IOException {
        boolean[] began = {false};
        try {
            session.guarded(
                    db -> {
                        began[0] = true;
                        work.run(db);
                    },
                    call,
                    arguments);
        } catch (SQLException error) {
            beforeWork = began[0] ? null : error;
            throw error;
        }
        backoff.reset();
        failures.reset();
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
