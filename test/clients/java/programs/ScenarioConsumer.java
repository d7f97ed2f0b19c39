import ckpt.kafka.Into;
import ckpt.kafka.KafkaLoader;

import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Properties;

import javax.sql.DataSource;

/** The Java twin of kafka/consumer.py: ScenarioConsumer CONFIG_AS_JSON TOPIC... */
public final class ScenarioConsumer {
    private ScenarioConsumer() {}

    private static void write(Connection db, List<ConsumerRecord<String, String>> records)
            throws SQLException {
        if (records.stream().anyMatch(record -> record.value().equals("poison"))) {
            // Of a class that the loader would retry, were it the consumer's own.
            throw new TimeoutException("a poison record");
        }
        if (records.stream().anyMatch(record -> record.value().equals("deadlock"))) {
            throw new SQLException("always a deadlock", "40P01");
        }
        try (PreparedStatement insert =
                db.prepareStatement("INSERT INTO records SELECT * FROM unnest(?, ?, ?, ?)")) {
            insert.setArray(
                    1, db.createArrayOf("text", records.stream().map(r -> r.topic()).toArray()));
            insert.setArray(
                    2,
                    db.createArrayOf("int4", records.stream().map(r -> r.partition()).toArray()));
            insert.setArray(
                    3, db.createArrayOf("int8", records.stream().map(r -> r.offset()).toArray()));
            insert.setArray(
                    4, db.createArrayOf("text", records.stream().map(r -> r.value()).toArray()));
            insert.executeUpdate();
        }
        Programs.freezeAt("transaction");
    }

    private static void writeEvents(Connection db, List<ConsumerRecord<byte[], byte[]>> records)
            throws SQLException, IOException {
        String call =
                "INSERT INTO events SELECT * FROM jsonb_populate_record(NULL::events, ?::jsonb)";
        try (PreparedStatement insert = db.prepareStatement(call)) {
            for (ConsumerRecord<byte[], byte[]> record : records) {
                ByteBuffer bytes =
                        ByteBuffer.wrap(record.value() == null ? new byte[0] : record.value());
                insert.setString(1, StandardCharsets.UTF_8.newDecoder().decode(bytes).toString());
                insert.addBatch();
            }
            insert.executeBatch();
        }
    }

    private static KafkaLoader<?, ?> loader(Properties config, List<String> topics) {
        DataSource database = freezing(DataSource.class, Programs.database());
        String writer = String.valueOf(config.remove("writer"));
        Into events = KafkaLoader.into("events");
        Into into =
                switch (writer) {
                    case "into" -> events;
                    case "documents" -> events.docColumn("doc");
                    case "updates" -> events.onConflict("update").extraFields("ignore");
                    default -> null;
                };
        if (into != null) {
            return new KafkaLoader<>(database, config, topics, into);
        }
        if ("own".equals(writer)) {
            config.put("value.deserializer", ByteArrayDeserializer.class);
            return new KafkaLoader<>(database, config, topics, ScenarioConsumer::writeEvents);
        }
        return new KafkaLoader<>(database, config, topics, ScenarioConsumer::write);
    }

    /** The same object, but for a chance to freeze before each takeover. */
    private static <T> T freezing(Class<T> type, T target) {
        InvocationHandler handler =
                (proxy, method, arguments) -> {
                    if (method.getName().equals("prepareStatement")
                            && arguments[0].toString().contains("kafka_take")) {
                        Programs.freezeAt("takeover");
                    }
                    try {
                        Object result = method.invoke(target, arguments);
                        return result instanceof Connection db
                                ? freezing(Connection.class, db)
                                : result;
                    } catch (InvocationTargetException error) {
                        throw error.getCause();
                    }
                };
        ClassLoader loader = ScenarioConsumer.class.getClassLoader();
        return type.cast(Proxy.newProxyInstance(loader, new Class<?>[] {type}, handler));
    }

    public static void main(String[] arguments) throws IOException {
        Programs.CKPT_LOG.setFilter(
                record -> {
                    if (record.getMessage().startsWith("assigned")) {
                        Programs.freezeAt("callback");
                    }
                    return true;
                });
        var config = Programs.properties(arguments[0]);
        String source = (String) config.remove("source");
        long maxRejects = Long.parseLong(Objects.toString(config.remove("max.rejects"), "0"));
        var loader = loader(config, List.of(arguments).subList(1, arguments.length));
        Programs.run(
                () -> {
                    loader.ttl(Duration.ofSeconds(3)).source(source).maxRejects(maxRejects).run();
                    return null;
                },
                loader::stop);
    }
}
