package ckpt.debezium;

import ckpt.BatchWriter;
import ckpt.CkptException;
import ckpt.Lease;
import ckpt.Work;
import ckpt.internal.Backoff;

import io.debezium.engine.ChangeEvent;
import io.debezium.engine.format.SerializationFormat;

import java.io.IOException;
import java.sql.SQLException;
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
    private final DataSource dataSource;
    private final Settings settings;
    private final Class<? extends SerializationFormat<T>> format;
    private final BatchWriter<ChangeEvent<T, T>> writer;

    private final Lock running = new ReentrantLock();
    private volatile BatchHandler<T> handler;
    private volatile Work reset;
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
        settings = LoaderProperties.of(properties);
    }

    /**
     * Says how to empty the tables. After an interrupted snapshot, it runs in the first transaction
     * of the new one. Without it, the loader stops there with PositionLost.
     */
    public DebeziumLoader<T> reset(Work work) {
        reset = Objects.requireNonNull(work, "reset");
        return this;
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
        // The writer may call this too, and must not wait for itself.
        if (handler == null || !Thread.holdsLock(handler)) {
            running.lock();
            running.unlock();
        }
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
        EngineLease terms = EngineLease.of(dataSource, settings);
        Lease.Request request = terms.request(this::interrupt);
        try (Lease lease = request.source(SourceServer.describe(settings).identity()).acquire()) {
            Backlog backlog = new Backlog(dataSource, settings, lease);
            try (backlog) {
                runEngines(terms, lease);
            }
        }
    }

    /** Starts the engine again after each outage of the source. */
    private void runEngines(EngineLease terms, Lease lease)
            throws SQLException, IOException, InterruptedException {
        Engine<T> engine = new Engine<>(settings, format);
        Backoff backoff = new Backoff();
        while (true) {
            handler = new BatchHandler<>(terms, lease, settings, writer, reset);
            try {
                lease.retry(() -> lease.transaction(db -> {}));
                handler.start();
                engine.run(handler);
            } catch (CkptException.LeaseEnded ended) {
                continue; // The retry above acquires the lease again.
            } catch (SQLException error) {
                if (handler.hasFailedToCommit()) {
                    throw error;
                }
                lease.reportError(error);
                if (handler.hasStreamed()) {
                    backoff.reset();
                }
                Thread.sleep(backoff.delayAfter(error).toMillis());
            } catch (RuntimeException error) {
                lease.reportError(error);
                throw error;
            }
        }
    }
}
