import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;

/** The same as ScenarioLoader on a plain engine, whose properties name its offset store. */
public final class ScenarioEngine {
    private static volatile boolean closing;

    private ScenarioEngine() {}

    private static void handle(
            List<ChangeEvent<String, String>> events,
            DebeziumEngine.RecordCommitter<ChangeEvent<String, String>> committer)
            throws InterruptedException {
        List<ChangeEvent<String, String>> changes =
                events.stream().filter(event -> event.destination().startsWith("shop.")).toList();
        // A heartbeat must not need the database, which a test may have crashed.
        if (!changes.isEmpty()) {
            try (Connection db = Programs.database().getConnection()) {
                ScenarioLoader.write(db, changes);
            } catch (SQLException error) {
                throw new IllegalStateException(error);
            }
        }
        for (ChangeEvent<String, String> event : events) {
            committer.markProcessed(event);
        }
        committer.markBatchFinished();
    }

    /** Debezium reports a close that comes between a poll and its conversion as a failure. */
    private static boolean isCutShortByClose(Throwable error) {
        return closing && error instanceof RejectedExecutionException;
    }

    public static void main(String[] arguments) throws IOException {
        CompletableFuture<Void> ended = new CompletableFuture<>();
        var engine =
                DebeziumEngine.create(Json.class)
                        .using(Programs.properties(arguments[0]))
                        .using(
                                (success, message, error) -> {
                                    if (success || isCutShortByClose(error)) {
                                        ended.complete(null);
                                    } else {
                                        ended.completeExceptionally(error);
                                    }
                                })
                        .notifying(ScenarioEngine::handle)
                        .build();
        Programs.run(
                () -> {
                    engine.run();
                    return ended.join();
                },
                () -> {
                    closing = true;
                    try {
                        engine.close();
                    } catch (IOException error) {
                        throw new UncheckedIOException(error);
                    }
                });
    }
}
