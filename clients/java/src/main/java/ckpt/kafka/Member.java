package ckpt.kafka;

import static ckpt.internal.Backoff.LOG;

import ckpt.BatchWriter;
import ckpt.CkptException;
import ckpt.internal.Backoff;

import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;

import javax.sql.DataSource;

/**
 * One member of a consumer group.
 *
 * <p>The rebalance callbacks only note what is assigned. All database work is in the loop, where an
 * error can be thrown and a wait can be cut short. A partition is paused until it is ready: it has
 * a token, its source is checked, and the consumer has been sent to its stored position. Any doubt
 * makes it not ready again.
 */
final class Member<K, V> implements ConsumerRebalanceListener, AutoCloseable {
    private static final Duration POLL = Duration.ofMillis(100);
    private static final Duration MIRROR = Duration.ofSeconds(1);
    private static final Duration HELD_UP = Duration.ofSeconds(1);

    // In a backlog, polls share one transaction and one check of the topics' ids: as many as can be
    // written in this time, up to this number.
    private static final Duration SHARED_SPAN = Duration.ofMillis(200);
    private static final int MOST_SHARING_POLLS = 10;

    private final List<String> topics;
    private final BatchWriter<ConsumerRecord<K, V>> writer;
    private final String keyStart;
    private final Duration ttl;
    private final Broker<K, V> broker;
    private final Keys keys;
    private final Map<TopicPartition, Partition> partitions = new HashMap<>();
    private final Backoff backoff = new Backoff();
    private long retryAt = System.nanoTime();
    private long renewAt = retryAt;
    private long mirrorAt = retryAt;
    private long sharingPolls = 1;
    private boolean writing;

    Member(
            DataSource dataSource,
            Map<String, Object> config,
            List<String> topics,
            BatchWriter<ConsumerRecord<K, V>> writer,
            String prefix,
            Duration ttl) {
        this.topics = topics;
        this.writer = writer;
        this.ttl = ttl;
        keyStart = prefix + config.get("group.id");
        broker = new Broker<>(config);
        keys = new Keys(dataSource, ttl, broker.pollInterval);
    }

    void start() throws SQLException {
        for (String topic : topics) {
            keys.requireAccess(keyOf(new TopicPartition(topic, 0)));
        }
        broker.refuseUnknown(topics);
        broker.consumer.subscribe(topics, this);
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> assigned) {
        LOG.log(Level.INFO, "assigned " + assigned.size() + " partitions");
        broker.pauseAssigned(assigned);
        assigned.forEach(place -> partitions.put(place, new Partition(place, keyOf(place))));
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> revoked) {
        revoked.forEach(partitions::remove);
    }

    void step() throws SQLException, IOException {
        writing = false;
        // A member that is expelled just as it is given partitions loses those without a callback.
        partitions.keySet().retainAll(broker.consumer.assignment());
        try {
            // Polling goes on while the database is away, or the group would expel this member.
            if (passed(retryAt)) {
                keepUp();
            }
            poll();
        } catch (SQLException error) {
            // The failed batch is read again, from the positions that the database has.
            partitions.values().forEach(this::hold);
            if (!blamesOne(error)) {
                retryAt = after(backoff.delayAfter(error));
            }
        } catch (KafkaException error) {
            if (writing) { // the user's own
                throw error;
            }
            Broker.tolerate(error);
            partitions.values().forEach(this::hold);
            retryAt = after(HELD_UP);
        }
    }

    private void hold(Partition partition) {
        partition.ready = false;
        broker.pause(partition.place);
    }

    /** Deals with an error that need hold up only one partition. */
    private boolean blamesOne(SQLException error) {
        String key = error instanceof CkptException typed ? typed.key() : null;
        for (Partition partition : select(p -> p.key.equals(key))) {
            if (error instanceof CkptException.Fenced) {
                LOG.log(Level.WARNING, key + " was taken over or rewound");
                hold(partition);
                partition.token = null;
                partition.fenced = true;
                return true;
            }
            if (error instanceof CkptException.Paused || error instanceof CkptException.TimedOut) {
                postpone(partition, error);
                return true;
            }
        }
        return false;
    }

    private void postpone(Partition partition, SQLException error) {
        LOG.log(
                Level.WARNING,
                partition.key + " waits after " + error.getSQLState() + ": " + error.getMessage());
        partition.due = after(HELD_UP);
    }

    private void keepUp() throws SQLException {
        if (passed(renewAt)) {
            renew();
            renewAt = after(ttl.dividedBy(3));
        }
        if (passed(mirrorAt)) {
            broker.mirror(select(p -> p.token != null));
            mirrorAt = after(MIRROR);
        }
        List<Partition> waiting = select(p -> !p.ready && passed(p.due));
        if (waiting.isEmpty()) {
            return;
        }
        long deadline = after(HELD_UP);
        Map<String, String> topicIds = askTopicIds(waiting).get();
        waiting.sort(Comparator.comparingLong(p -> p.due - deadline));
        for (Partition partition : waiting) {
            prepare(partition, topicIds.get(partition.place.topic()));
            if (passed(deadline)) {
                break;
            }
        }
    }

    /** Also finds a takeover, a rewind or a re-created topic where no records arrive. */
    private void renew() throws SQLException {
        for (Partition partition : select(p -> p.token != null)) {
            try {
                keys.renew(partition);
            } catch (CkptException.Fenced error) {
                if (!blamesOne(error)) {
                    throw error;
                }
            }
        }
        List<Partition> ready = select(p -> p.ready);
        if (!ready.isEmpty()) {
            checkTopics(ready, askTopicIds(ready).get());
        }
    }

    private void prepare(Partition partition, String topicId) throws SQLException {
        try {
            if (partition.fenced) {
                // A stalled consumer can take a lease after it has lost the partition. Only the
                // broker knows which of two is the member.
                broker.proveMembership(partition);
            }
            keys.take(partition, topicId, broker::firstPosition);
            partition.ready = broker.readFromPosition(partition);
        } catch (CkptException.OtherSource error) {
            throw Repairs.topicRecreated(partition, topicId);
        } catch (SQLException error) {
            if ("55P03".equals(error.getSQLState())) {
                postpone(partition, error);
            } else if (!blamesOne(error)) {
                throw error;
            }
        } catch (KafkaException error) {
            Broker.tolerate(error);
            partition.due = after(HELD_UP);
        }
    }

    private void poll() throws SQLException, IOException {
        Polls<K, V> polls = new Polls<>(partitions);
        KafkaException failure = null;
        try {
            Duration wait = POLL;
            while (polls.add(broker.consumer.poll(wait)) && polls.batches.size() < sharingPolls) {
                wait = Duration.ZERO;
            }
        } catch (KafkaException error) {
            failure = error;
        }
        if (polls.moves.keySet().stream().anyMatch(p -> partitions.get(p.place) != p)) {
            // A later poll has revoked a partition of an earlier one.
            partitions.values().forEach(this::hold);
        } else if (!polls.moves.isEmpty()) {
            // Also before a failure, so that the cursor stands at the record that caused it.
            store(polls);
        }
        if (failure instanceof OffsetOutOfRangeException error) {
            outOfRange(error);
        } else if (failure != null) {
            throw failure;
        }
    }

    private void store(Polls<K, V> polls) throws SQLException, IOException {
        long began = System.nanoTime();
        // Records do not carry their topic's id, so the broker is asked after they were fetched.
        // It answers while they are written.
        Supplier<Map<String, String>> topicIds = askTopicIds(polls.moves.keySet());
        keys.advance(
                polls.moves,
                db -> {
                    writing = true;
                    for (List<ConsumerRecord<K, V>> records : polls.batches) {
                        writer.write(db, records);
                    }
                    writing = false;
                    checkTopics(polls.moves.keySet(), topicIds.get());
                });
        backoff.reset();
        if (!broker.pollsSingly) {
            long fitting =
                    SHARED_SPAN.toNanos() * polls.batches.size() / (System.nanoTime() - began);
            sharingPolls = Math.min(fitting, MOST_SHARING_POLLS);
        }
    }

    private void outOfRange(OffsetOutOfRangeException error) throws CkptException {
        // The failed poll may have dropped other partitions' records.
        List<Partition> refused = select(p -> p.ready && error.partitions().contains(p.place));
        partitions.values().forEach(this::hold);
        // An error about a partition that was not ready is not about its stored position.
        if (refused.isEmpty()) {
            return;
        }
        checkTopics(refused, askTopicIds(refused).get());
        for (Partition partition : refused) {
            long offset = partition.position.offset();
            long start = broker.start(partition);
            if (offset < start) {
                throw Repairs.deleted(partition, start);
            }
            long end = broker.end(partition);
            if (error instanceof LogTruncationException truncation) {
                OffsetAndMetadata cut = truncation.divergentOffsets().get(partition.place);
                throw Repairs.truncated(partition, cut == null ? end : cut.offset());
            }
            if (offset > end) {
                throw Repairs.truncated(partition, end);
            }
        }
    }

    private Supplier<Map<String, String>> askTopicIds(Collection<Partition> about) {
        return broker.topicIds(about.stream().map(p -> p.place.topic()).toList());
    }

    private static void checkTopics(Collection<Partition> checked, Map<String, String> topicIds)
            throws CkptException {
        for (Partition partition : checked) {
            String topicId = topicIds.get(partition.place.topic());
            if (!partition.topicId.equals(topicId)) {
                throw Repairs.topicRecreated(partition, topicId);
            }
        }
    }

    private String keyOf(TopicPartition place) {
        return keyStart + "/" + place.topic() + "/" + place.partition();
    }

    private List<Partition> select(Predicate<Partition> condition) {
        return new ArrayList<>(partitions.values().stream().filter(condition).toList());
    }

    private static long after(Duration span) {
        return System.nanoTime() + span.toNanos();
    }

    private static boolean passed(long time) {
        return System.nanoTime() - time >= 0;
    }

    @Override
    public void close() {
        try (broker;
                keys) {
            List<Partition> leased = select(p -> p.token != null);
            if (!leased.isEmpty()) {
                keys.release(leased);
                broker.mirror(leased);
            }
        } catch (SQLException error) {
            LOG.log(Level.WARNING, "the leases are left to lapse: " + error.getMessage());
        }
    }
}
