package ckpt.kafka;

import ckpt.BatchWriter;
import ckpt.internal.Holders;

import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;

import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

import javax.sql.DataSource;

/** Joins a consumer group, and commits each poll's records with their offsets. */
public final class KafkaLoader<K, V> {
    private final DataSource dataSource;
    private final Map<String, Object> config = new HashMap<>();
    private final List<String> topics;
    private final BatchWriter<ConsumerRecord<K, V>> writer;
    private final Into into;
    private long maxRejects;
    private String prefix = "kafka/";
    private String source;
    private Duration ttl = Holders.DEFAULT_TTL;

    private final Lock running = new ReentrantLock();
    private volatile boolean stopped;

    /** The config is that of a KafkaConsumer, as a Map or as Properties. */
    public KafkaLoader(
            DataSource dataSource,
            Map<?, ?> config,
            Collection<String> topics,
            BatchWriter<ConsumerRecord<K, V>> writer) {
        this(dataSource, config, topics, Objects.requireNonNull(writer, "writer"), null);
    }

    /** Loads records of JSON as {@link #into} says. The config needs no deserializers. */
    public KafkaLoader(
            DataSource dataSource, Map<?, ?> config, Collection<String> topics, Into into) {
        this(dataSource, config, topics, null, Objects.requireNonNull(into, "into"));
        requirePlainValues("into reads each record's JSON by itself");
        // A string would hide bytes that are not UTF-8.
        this.config.put("value.deserializer", ByteArrayDeserializer.class);
        this.config.put("key.deserializer", ByteArrayDeserializer.class);
    }

    private KafkaLoader(
            DataSource dataSource,
            Map<?, ?> config,
            Collection<String> topics,
            BatchWriter<ConsumerRecord<K, V>> writer,
            Into into) {
        this.dataSource = Objects.requireNonNull(dataSource, "dataSource");
        this.writer = writer;
        this.into = into;
        this.topics = List.copyOf(topics);
        config.forEach((name, value) -> this.config.put(name.toString(), value));
        for (String name : List.of("bootstrap.servers", "group.id")) {
            if (Objects.toString(config.get(name), "").isBlank()) {
                throw new IllegalArgumentException("the config has no " + name);
            }
        }
        if (topics.isEmpty()) {
            throw new IllegalArgumentException("there is no topic to consume");
        }
    }

    /** Stands in for a writer: each field goes to its column of this table, spelled as in SQL. */
    public static Into into(String table) {
        return new Into(table, null, "reject", "reject");
    }

    /** How many bad records one poll may set aside in ckpt.rejects, under the prefix and GROUP/. */
    public KafkaLoader<K, V> maxRejects(long count) {
        if (count < 0) {
            throw new IllegalArgumentException("maxRejects must be 0 or more, and is " + count);
        }
        if (count > 0) {
            requirePlainValues("a reject keeps its record's bytes, so parse them in the writer");
        }
        maxRejects = count;
        return this;
    }

    private void requirePlainValues(String reason) {
        Object given = config.getOrDefault("value.deserializer", ByteArrayDeserializer.class);
        String name =
                given instanceof Class<?> type ? type.getName() : String.valueOf(given).trim();
        if (!name.equals(ByteArrayDeserializer.class.getName())
                && !name.equals(StringDeserializer.class.getName())) {
            throw new IllegalArgumentException(
                    "value.deserializer must be ByteArrayDeserializer or StringDeserializer, and is %s: %s"
                            .formatted(name, reason));
        }
    }

    /** A partition's key is this prefix and GROUP/TOPIC/PARTITION. */
    public KafkaLoader<K, V> prefix(String text) {
        prefix = Objects.requireNonNull(text, "prefix");
        return this;
    }

    /** How long a consumer that freezes in a transaction holds up its partitions. */
    public KafkaLoader<K, V> ttl(Duration span) {
        ttl = Holders.checked(span);
        return this;
    }

    /** Stands in for topic ids on a broker that has none. Change it when a topic is re-created. */
    public KafkaLoader<K, V> source(String name) {
        source = name;
        return this;
    }

    /** Loads until it is stopped. Throws what no retry can cure. */
    public void run() throws SQLException, IOException {
        String keyStart = prefix + config.get("group.id");
        Writer<K, V> batches = new Writer<>(writer, into, keyStart + "/", maxRejects);
        running.lock();
        try (Member<K, V> member =
                new Member<>(dataSource, config, topics, batches, keyStart, ttl, source)) {
            member.start();
            member.run(() -> stopped);
        } finally {
            running.unlock();
        }
    }

    /** Ends run after the batch in hand, and waits for that. It suits a shutdown hook. */
    public void stop() {
        stopped = true;
        running.lock();
        running.unlock();
    }
}
