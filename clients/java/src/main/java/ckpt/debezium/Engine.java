package ckpt.debezium;

import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.SerializationFormat;

import org.apache.kafka.connect.errors.ConnectException;

import java.io.IOException;
import java.sql.SQLException;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** One run of the embedded engine, whose end is an exception and not a line in a log. */
final class Engine {
    private Engine() {}

    /** An interrupt stops the engine, and is thrown once the batch in hand has ended. */
    static <T> void run(
            Settings settings,
            Class<? extends SerializationFormat<T>> format,
            BatchHandler<T> handler)
            throws SQLException, IOException, InterruptedException {
        String id = UUID.randomUUID().toString();
        Properties properties = new Properties();
        properties.putAll(settings.all());
        properties.setProperty(ResumeStore.ID, id);
        CompletableFuture<Throwable> ended = new CompletableFuture<>();
        Runnable engine =
                DebeziumEngine.create(format)
                        .using(properties)
                        .using(
                                (DebeziumEngine.CompletionCallback)
                                        (success, message, error) -> ended.complete(error))
                        .notifying(handler)
                        .build();
        Thread thread =
                new Thread(
                        () -> {
                            try {
                                engine.run();
                            } finally {
                                ended.complete(null);
                            }
                        },
                        "ckpt engine");

        ResumeStore.OFFSETS.put(id, handler::resumeOffset);
        try {
            thread.start();
            thread.join();
        } finally {
            // Unlike the engine's close(), an interrupt works in each of its states.
            thread.interrupt();
            ended.join();
            handler.close();
            ResumeStore.OFFSETS.remove(id);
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
                // A slot is in use until the source has noticed that its last reader is gone.
                String state = found.getSQLState().equals("55006") ? "55P03" : found.getSQLState();
                throw new SQLException("the source: " + found.getMessage(), state, error);
            }
        }
        throw new ConnectException("the engine has stopped: " + error, error);
    }
}
