import ckpt.debezium.DebeziumLoader;

import io.debezium.engine.ChangeEvent;
import io.debezium.engine.format.Json;

import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;

/** Copies each event to the table changes: ScenarioLoader PROPERTIES_AS_JSON */
public final class ScenarioLoader {
    private static DebeziumLoader<String> loader;

    private ScenarioLoader() {}

    static void write(Connection db, List<ChangeEvent<String, String>> events) throws SQLException {
        String sql =
                "INSERT INTO changes (key, value) SELECT * FROM unnest(?::jsonb[], ?::jsonb[])";
        try (PreparedStatement insert = db.prepareStatement(sql)) {
            insert.setArray(
                    1, db.createArrayOf("text", events.stream().map(ChangeEvent::key).toArray()));
            insert.setArray(
                    2, db.createArrayOf("text", events.stream().map(ChangeEvent::value).toArray()));
            insert.executeUpdate();
        }
    }

    private static void writeAndObey(Connection db, List<ChangeEvent<String, String>> events)
            throws SQLException {
        write(db, events);
        if (events.stream()
                .anyMatch(event -> String.valueOf(event.value()).contains("please stop"))) {
            loader.stop();
        }
    }

    public static void main(String[] arguments) throws IOException {
        loader =
                new DebeziumLoader<>(
                        Programs.database(),
                        Programs.properties(arguments[0]),
                        Json.class,
                        ScenarioLoader::writeAndObey);
        if (Programs.properties(arguments[0]).containsKey("scenario.reset")) {
            loader.reset(db -> db.createStatement().execute("DELETE FROM changes"));
        }
        Programs.run(
                () -> {
                    loader.run();
                    return null;
                },
                loader::stop);
    }
}
