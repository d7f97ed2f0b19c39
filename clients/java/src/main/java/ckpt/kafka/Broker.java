package ckpt.kafka;

import static ckpt.internal.Backoff.LOG;

import ckpt.kafka.Partition.Position;
import ckpt.kafka.Partition.Start;
import ckpt.kafka.Partition.Topic;

import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.StaleMemberEpochException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnknownMemberIdException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** The consumer's settings, and what it asks and tells the broker. */
final class Broker<K, V> implements AutoCloseable {
    private static final Duration WAIT = Duration.ofSeconds(10);

    // Marks the offsets that ckpt commits, which it must never take for an earlier consumer's.
    private static final String MIRRORED = "ckpt";

    // Gaps between offsets are legal, so ckpt could not see the jump that a reset makes.
    private static final Map<String, String> FORCED =
            Map.of(
                    "enable.auto.commit",
                    "false",
                    "isolation.level",
                    "read_committed",
                    "auto.offset.reset",
                    "none");

    final Consumer<K, V> consumer;
    final Duration pollInterval;
    final boolean pollsSingly;
    private final Admin admin;
    private final Object servers;
    private final boolean startsAtEnd;
    private final Map<TopicPartition, Long> ends = new ConcurrentHashMap<>();
    private boolean hasLoggedIn;

    Broker(Map<String, Object> config) {
        String reset =
                config.getOrDefault("auto.offset.reset", "earliest")
                        .toString()
                        .trim()
                        .toLowerCase(Locale.ROOT);
        if (!List.of("earliest", "latest", "none").contains(reset)) {
            throw new IllegalArgumentException(
                    "auto.offset.reset must be earliest or latest, and is " + reset);
        }
        startsAtEnd = reset.equals("latest");
        pollsSingly = String.valueOf(config.get("max.poll.records")).trim().equals("1");
        servers = config.get("bootstrap.servers");
        pollInterval =
                Duration.ofMillis(
                        Long.parseLong(
                                config.getOrDefault("max.poll.interval.ms", 300_000)
                                        .toString()
                                        .trim()));

        Map<String, Object> forConsumer = new HashMap<>(config);
        forConsumer.putAll(FORCED);
        consumer = new KafkaConsumer<>(forConsumer);
        Map<String, Object> forAdmin = new HashMap<>(config);
        forAdmin.keySet()
                .removeIf(
                        name ->
                                ConsumerConfig.configNames().contains(name)
                                        && !AdminClientConfig.configNames().contains(name));
        try {
            admin = Admin.create(forAdmin);
        } catch (KafkaException error) {
            consumer.close();
            throw error;
        }
    }

    /** Logs an error that a retry or the next rebalance overcomes, and throws any other. */
    void tolerate(KafkaException error) {
        if (!(error instanceof RetriableException
                // Also a handshake that was cut off, and a token that could not be refreshed.
                || (error instanceof AuthenticationException && hasLoggedIn)
                || error instanceof CommitFailedException
                || error instanceof RebalanceInProgressException
                || error instanceof StaleMemberEpochException
                || error instanceof UnknownMemberIdException)) {
            throw error;
        }
        LOG.log(Level.WARNING, "Kafka reports " + error);
    }

    void pauseAssigned(Collection<TopicPartition> places) {
        for (TopicPartition place : places) {
            pause(place);
            // A partition with no position would make poll throw, paused or not.
            unlessLost(place, () -> consumer.seek(place, 0));
        }
    }

    void pause(TopicPartition place) {
        unlessLost(place, () -> consumer.pause(List.of(place)));
    }

    /** Returns false if the partition is no longer assigned. */
    boolean readFromPosition(Partition partition) {
        Position position = partition.position;
        var offset = new OffsetAndMetadata(position.offset(), position.leaderEpoch(), "");
        return unlessLost(
                partition.place,
                () -> {
                    consumer.seek(partition.place, offset);
                    consumer.resume(List.of(partition.place));
                });
    }

    /** With group.protocol=consumer, another thread can clear the assignment at any moment. */
    private boolean unlessLost(TopicPartition place, Runnable call) {
        try {
            call.run();
            return true;
        } catch (IllegalStateException error) {
            if (consumer.assignment().contains(place)) {
                throw error;
            }
            return false;
        }
    }

    /** Asks at once, and waits for the answer only when it is wanted. It has those that exist. */
    Supplier<Map<String, Topic>> topics(Collection<String> names) {
        var options = new DescribeTopicsOptions().timeoutMs((int) WAIT.toMillis());
        var answers = admin.describeTopics(Set.copyOf(names), options).topicNameValues();
        return () -> {
            Map<String, Topic> found = new HashMap<>();
            for (var answer : answers.entrySet()) {
                try {
                    var topic = answer.getValue().toCompletionStage().toCompletableFuture().join();
                    found.put(
                            answer.getKey(),
                            new Topic(topic.topicId().toString(), topic.partitions().size()));
                } catch (CompletionException error) {
                    if (!(error.getCause() instanceof UnknownTopicOrPartitionException)) {
                        throw error.getCause() instanceof KafkaException cause ? cause : error;
                    }
                }
            }
            hasLoggedIn = true;
            return found;
        };
    }

    /** A consumer would wait for a mistyped topic or address for ever. */
    void refuseUnknown(List<String> topics) {
        try {
            if (!topics(topics).get().keySet().containsAll(topics)) {
                throw new IllegalArgumentException(
                        "the broker does not have all of the topics " + topics);
            }
        } catch (TimeoutException error) {
            throw new TimeoutException("no broker answers at " + servers, error);
        }
    }

    /** The ends that the broker has told since the last call. It asks again, and does not wait. */
    Map<TopicPartition, Long> lastEnds(List<Partition> partitions) {
        Map<TopicPartition, Long> known = Map.copyOf(ends);
        ends.clear();
        Map<TopicPartition, OffsetSpec> wanted = new HashMap<>();
        partitions.forEach(partition -> wanted.put(partition.place, OffsetSpec.latest()));
        var options = new ListOffsetsOptions(IsolationLevel.READ_COMMITTED);
        var answers = admin.listOffsets(wanted, options.timeoutMs((int) WAIT.toMillis()));
        for (TopicPartition place : wanted.keySet()) {
            answers.partitionResult(place).thenApply(end -> ends.put(place, end.offset()));
        }
        return known;
    }

    /** The first offset that the broker still has. */
    long start(Partition partition) {
        return consumer.beginningOffsets(List.of(partition.place), WAIT).get(partition.place);
    }

    long end(Partition partition) {
        return consumer.endOffsets(List.of(partition.place), WAIT).get(partition.place);
    }

    /** Where a new key starts: at the offset of the group's earlier consumer, if it had one. */
    Start startOf(Partition partition) {
        OffsetAndMetadata committed =
                consumer.committed(Set.of(partition.place), WAIT).get(partition.place);
        if (committed != null && !MIRRORED.equals(committed.metadata())) {
            LOG.log(Level.INFO, partition.key + " adopts the group's offset " + committed.offset());
            return new Start(committed.offset(), committed.leaderEpoch().orElse(null), null, null);
        }
        return new Start(null, null, start(partition), startsAtEnd ? end(partition) : null);
    }

    /** Commits the positions to the group, only for tools that show lag. */
    void mirror(List<Partition> partitions) {
        if (!partitions.isEmpty()) {
            consumer.commitAsync(offsetsOf(partitions), (offsets, ignored) -> {});
        }
    }

    /** The broker refuses the commit of a consumer that is no longer a member. */
    void proveMembership(Partition partition) {
        consumer.commitSync(offsetsOf(List.of(partition)), WAIT);
    }

    private static Map<TopicPartition, OffsetAndMetadata> offsetsOf(List<Partition> partitions) {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        partitions.forEach(
                p -> offsets.put(p.place, new OffsetAndMetadata(p.position.offset(), MIRRORED)));
        return offsets;
    }

    @Override
    public void close() {
        try {
            consumer.close();
        } finally {
            admin.close(Duration.ZERO);
        }
    }
}
