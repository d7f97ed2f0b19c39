package ckpt.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import ckpt.CkptException;
import ckpt.Lease;
import ckpt.Work;
import ckpt.internal.Backoff;

import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.runtime.WorkerConfig;
import org.apache.kafka.connect.storage.OffsetBackingStore;
import org.apache.kafka.connect.util.Callback;
import org.postgresql.ds.PGSimpleDataSource;

import java.io.IOError;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Keeps an embedded engine's offsets as bookmarks, under a lease. Name this class as
 * offset.storage, and the database as offset.storage.ckpt.url.
 */
public final class CkptOffsetStore implements OffsetBackingStore {
    private static final Duration CHECK_INTERVAL = Duration.ofMillis(500);

    // As long as the lease is held, nobody else writes these.
    private final Map<String, String> offsets = new HashMap<>();
    private final AtomicReference<Exception> failure = new AtomicReference<>();
    private Settings settings;
    private EngineLease terms;
    private Lease lease;
    private String identity;
    private long checkedAt;
    private volatile Thread engineThread;

    @Override
    public void configure(WorkerConfig config) {
        settings = new Settings(config.originalsStrings());
    }

    /** Waits for the lease, which makes a second engine a standby. */
    @Override
    public synchronized void start() {
        PGSimpleDataSource dataSource = new PGSimpleDataSource();
        // A pooler in transaction mode may not keep prepared statements.
        dataSource.setPrepareThreshold(0);
        dataSource.setSocketTimeout(90);
        dataSource.setURL(settings.required(Settings.OWN + "url"));
        if (settings.all().containsKey(Settings.OWN + "user")) {
            dataSource.setUser(settings.all().get(Settings.OWN + "user"));
        }
        if (settings.all().containsKey(Settings.OWN + "password")) {
            dataSource.setPassword(settings.all().get(Settings.OWN + "password"));
        }
        terms = EngineLease.of(dataSource, settings);
        try {
            lease = terms.request(this::stopEngine).acquire();
        } catch (SQLException | InterruptedException error) {
            throw new ConnectException("no lease on " + settings.engineKey() + ": " + error, error);
        }
        engineThread = Thread.currentThread();
        try {
            checkSource();
        } catch (CkptException.OtherSource error) {
            release();
            throw new ConnectException(error.toString(), error);
        } catch (SQLException | IOException error) {
            Backoff.LOG.log(
                    Level.DEBUG, "the source is checked once the connector reaches it", error);
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        }
        CompletableFuture.delayedExecutor(1, TimeUnit.MINUTES).execute(this::releaseIfUnused);
    }

    /**
     * An engine that was closed while it waited in start never calls this store again. One that is
     * only slow to ask for its offset acquires the lease anew.
     */
    private synchronized void releaseIfUnused() {
        if (offsets.isEmpty()) {
            release();
        }
    }

    @Override
    public synchronized Future<Map<ByteBuffer, ByteBuffer>> get(Collection<ByteBuffer> keys) {
        Map<ByteBuffer, ByteBuffer> found = new HashMap<>();
        try {
            checkSource();
            for (ByteBuffer offsetKey : keys) {
                String key = settings.keyOf(text(offsetKey));
                if (!offsets.containsKey(key)) {
                    commit(db -> offsets.put(key, Bookmarks.get(db, key).offset()));
                }
                String offset = offsets.get(key);
                found.put(offsetKey, offset == null ? null : forEngine(offset));
            }
        } catch (SQLException | IOException | InterruptedException error) {
            if (error instanceof CkptException.OtherSource) {
                stopEngine(error);
            }
            return CompletableFuture.failedFuture(error);
        }
        return CompletableFuture.completedFuture(found);
    }

    /**
     * A connector asks for its offset whenever it has connected, perhaps to another server. It also
     * asks after each flush, which need not wait for a source that is away.
     */
    private void checkSource() throws SQLException, IOException, InterruptedException {
        if (!Settings.POSTGRES.equals(settings.all().get("connector.class"))
                || identity != null && System.nanoTime() - checkedAt < CHECK_INTERVAL.toNanos()) {
            return;
        }
        SourceServer source;
        try {
            source = SourceServer.describe(settings);
        } catch (SQLException away) {
            if (identity == null) {
                throw away;
            }
            return;
        }
        if (!source.identity().equals(identity)) {
            commit(db -> source.check(db, lease));
        }
        identity = source.identity();
        checkedAt = System.nanoTime();
    }

    /** Holds the engine up while the database is away or the key is paused. */
    @Override
    public synchronized Future<Void> set(
            Map<ByteBuffer, ByteBuffer> values, Callback<Void> callback) {
        Map<String, String> changed = new TreeMap<>();
        values.forEach(
                (offsetKey, offset) -> changed.put(settings.keyOf(text(offsetKey)), text(offset)));
        Exception refusal = null;
        try {
            commit(
                    db -> {
                        for (var entry : changed.entrySet()) {
                            // The fence of the engine's key guards the whole transaction.
                            BigInteger token =
                                    entry.getKey().equals(lease.key()) ? lease.token() : null;
                            Bookmarks.put(
                                    db,
                                    entry.getKey(),
                                    token,
                                    entry.getValue(),
                                    Bookmarks.ANY_REVISION);
                        }
                    });
            offsets.putAll(changed);
        } catch (SQLException | IOException error) {
            stopEngine(error);
            refusal = error;
        } catch (InterruptedException closing) {
            refusal = closing;
        }
        if (callback != null) {
            callback.onCompletion(refusal, null);
        }
        return refusal == null
                ? CompletableFuture.completedFuture(null)
                : CompletableFuture.failedFuture(refusal);
    }

    private void commit(Work work) throws SQLException, IOException, InterruptedException {
        if (engineThread == null) {
            throw new IOException("the offset store has been stopped");
        }
        if (lease == null) {
            lease = terms.request(this::stopEngine).acquire();
        }
        lease.retry(() -> terms.transaction(lease, work));
    }

    /** The engine only logs a failed flush, and goes on. It does stop when it is interrupted. */
    private void stopEngine(Exception cause) {
        Thread thread = engineThread;
        if (failure.compareAndSet(null, cause) && thread != null) {
            thread.interrupt();
        }
    }

    @Override
    public void stop() {
        boolean inEngineThread = Thread.currentThread() == engineThread;
        engineThread = null;
        release();
        if (failure.get() != null && inEngineThread) {
            // The engine would only log an Exception here, and report success. After an Error it
            // waits for its own shutdown, unless it is interrupted.
            Thread.currentThread().interrupt();
            throw new IOError(failure.get());
        }
    }

    private synchronized void release() {
        if (lease != null) {
            lease.close();
            lease = null;
        }
    }

    /** Only the REST API of Kafka Connect asks for these, and it cannot load this store. */
    @Override
    public Set<Map<String, Object>> connectorPartitions(String connectorName) {
        throw new UnsupportedOperationException("list the offsets with ckpt.bookmark_list");
    }

    private static ByteBuffer forEngine(String offset) throws IOException {
        return ByteBuffer.wrap(
                Bookmarks.JSON.writeValueAsBytes(
                        StreamPosition.atTransactionStart(Bookmarks.parse(offset))));
    }

    private static String text(ByteBuffer bytes) {
        return bytes == null ? null : UTF_8.decode(bytes.duplicate()).toString();
    }
}
