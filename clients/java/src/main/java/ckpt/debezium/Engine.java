package ckpt.debezium;

import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.DebeziumEngine.CompletionCallback;
import io.debezium.engine.DebeziumEngine.ConnectorCallback;
import io.debezium.engine.format.SerializationFormat;

import org.apache.kafka.connect.errors.ConnectException;

import java.io.IOException;
import java.sql.SQLException;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** Runs of the embedded engine, each of which ends in an exception and not in a line of a log. */
final class Engine<T> implements ConnectorCallback {
    private final Settings settings;
    private final Class<? extends SerializationFormat<T>> format;
    private volatile int starts;

    Engine(Settings settings, Class<? extends SerializationFormat<T>> format) {
        this.settings = settings;
        this.format = format;
    }

    @Override
    public void connectorStarted() {
        starts++;
    }

    /** An interrupt stops the engine, and is thrown once the batch in hand has ended. */
    void run(BatchHandler<T> handler) throws SQLException, IOException, InterruptedException {
        String id = UUID.randomUUID().toString();
        Properties properties = new Properties();
        properties.putAll(settings.all());
        properties.setProperty(ResumeStore.ID, id);
        CompletableFuture<Throwable> ended = new CompletableFuture<>();
        CompletionCallback onEnd = (success, message, error) -> ended.complete(error);
        Runnable engine =
                DebeziumEngine.create(format)
                        .using(properties)
                        .using(onEnd)
                        .using(this)
                        .notifying(handler)
                        .build();
        Runnable toTheEnd =
                () -> {
                    try {
                        engine.run();
                    } finally {
                        ended.complete(null);
                    }
                };
        Thread thread = new Thread(toTheEnd, "ckpt engine");

        int earlierStarts = starts;
        ResumeStore.OFFSETS.put(id, handler::resumeOffset);
        try {
            thread.start();
            thread.join();
        } finally {
            handler.close();
            // Unlike the engine's close(), an interrupt works in each of its states.
            thread.interrupt();
            ended.join();
            ResumeStore.OFFSETS.remove(id);
        }
        if (starts > 0 && starts == earlierStarts) {
            // These properties were accepted before. The engine reports a failed connection as
            // a fault in them, with no SQLSTATE.
            throw new SQLException("the source: " + ended.join(), "08001", ended.join());
        }
        rethrow(ended.join());
    }

    private static void rethrow(Throwable error) throws SQLException, IOException {
        if (error instanceof BatchHandler.Failure failure) {
            if (failure.getCause() instanceof SQLException cause) {
                throw cause;
            }
            if (failure.getCause() instanceof IOException cause) {
                throw cause;
            }
            throw (RuntimeException) failure.getCause();
        }
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (cause instanceof SQLException found && found.getSQLState() != null) {
                throw new SQLException(
                        "the source: " + found.getMessage(), SourceServer.stateOf(found), error);
            }
        }
        throw new ConnectException("the engine has stopped: " + error, error);
    }
}
