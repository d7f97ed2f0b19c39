package ckpt.debezium;

import ckpt.BatchWriter;
import ckpt.Lease;

import io.debezium.engine.ChangeEvent;
import io.debezium.engine.format.SerializationFormat;

import java.io.IOException;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

import javax.sql.DataSource;

/**
 * Runs Debezium's embedded engine with its PostgreSQL connector, and commits each batch of changes
 * with its offset. T is the type of the keys and values that the format gives.
 */
public final class DebeziumLoader<T> {
    private static final String CONNECTOR = "io.debezium.connector.postgresql.PostgresConnector";

    // Heartbeats let the slot pass the changes that the connector leaves out.
    private static final Map<String, String> DEFAULTS =
            Map.of(
                    "connector.class",
                    CONNECTOR,
                    "plugin.name",
                    "pgoutput",
                    "heartbeat.interval.ms",
                    "10000",
                    "offset.flush.interval.ms",
                    "1000");

    // The loader restarts the engine itself, and checks the source each time.
    private static final Map<String, String> FORCED =
            Map.of(
                    "offset.storage",
                    ResumeStore.class.getName(),
                    "errors.max.retries",
                    "0",
                    "slot.max.retries",
                    "1",
                    "slot.retry.delay.ms",
                    "100",
                    "offset.mismatch.strategy",
                    "no_validation");

    // Any other value drops changes, or makes records that a replay does not repeat.
    private static final Map<String, List<String>> ALLOWED =
            Map.of(
                    "connector.class",
                    List.of(CONNECTOR),
                    "plugin.name",
                    List.of("pgoutput"),
                    "snapshot.mode",
                    List.of("initial", "no_data"),
                    "lsn.flush.mode",
                    List.of("connector", "manual"),
                    "slot.drop.on.stop",
                    List.of("false"),
                    "provide.transaction.metadata",
                    List.of("false"),
                    "signal.enabled.channels",
                    List.of("source"),
                    "signal.data.collection",
                    List.of(""));

    private final DataSource dataSource;
    private final Settings settings;
    private final Class<? extends SerializationFormat<T>> format;
    private final BatchWriter<ChangeEvent<T, T>> writer;

    private final Lock running = new ReentrantLock();
    private Thread runner;
    private boolean stopped;
    private SQLException lost;

    /** The properties are the engine's own. The format is one of Debezium's, such as Json.class. */
    public DebeziumLoader(
            DataSource dataSource,
            Properties properties,
            Class<? extends SerializationFormat<T>> format,
            BatchWriter<ChangeEvent<T, T>> writer) {
        this.dataSource = Objects.requireNonNull(dataSource, "dataSource");
        this.format = Objects.requireNonNull(format, "format");
        this.writer = Objects.requireNonNull(writer, "writer");
        Map<String, String> all = new HashMap<>(DEFAULTS);
        properties
                .stringPropertyNames()
                .forEach(name -> all.put(name, properties.getProperty(name)));
        properties.forEach((name, value) -> all.put(name.toString(), value.toString()));
        all.putAll(FORCED);
        ALLOWED.forEach(
                (name, values) -> {
                    if (all.containsKey(name)
                            && values.stream().noneMatch(all.get(name)::equalsIgnoreCase)) {
                        throw new IllegalArgumentException(
                                "exactly-once cannot hold with %s=%s: leave it out"
                                        .formatted(name, all.get(name)));
                    }
                });
        settings = new Settings(all);
    }

    /** Waits for the lease, and loads until it is stopped. Throws what no retry can cure. */
    public void run() throws SQLException, IOException, InterruptedException {
        running.lock();
        try {
            if (begin()) {
                load();
            }
        } catch (InterruptedException interrupted) {
            synchronized (this) {
                if (lost != null) {
                    throw lost;
                }
                if (!stopped) {
                    throw interrupted;
                }
            }
        } finally {
            end();
            running.unlock();
        }
    }

    /** Ends run after the batch in hand, and waits for that. It suits a shutdown hook. */
    public void stop() {
        interrupt(null);
        running.lock();
        running.unlock();
    }

    private synchronized boolean begin() {
        runner = Thread.currentThread();
        return !stopped;
    }

    private synchronized void end() {
        runner = null;
        if (stopped) {
            Thread.interrupted();
        }
    }

    private synchronized void interrupt(SQLException cause) {
        if (!stopped) {
            stopped = true;
            lost = cause;
            if (runner != null) {
                runner.interrupt();
            }
        }
    }

    private void load() throws SQLException, IOException, InterruptedException {
        Lease.Request request = settings.lease(dataSource).onLost(this::interrupt);
        try (Lease lease = request.source(SourceServer.describe(settings).identity()).acquire()) {
            lease.retry(
                    () -> {
                        BatchHandler<T> handler = new BatchHandler<>(lease, settings, writer);
                        handler.start();
                        Engine.run(settings, format, handler);
                    });
        }
    }
}
