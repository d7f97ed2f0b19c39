package ckpt.kafka;

import static ckpt.internal.Backoff.LOG;

import ckpt.CkptException;
import ckpt.internal.Backoff;
import ckpt.internal.Failures;
import ckpt.kafka.Partition.Position;
import ckpt.kafka.Partition.Topic;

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
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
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

    /** Rolls back a batch whose topic has changed. */
    private static final class TopicChanged extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private final List<String> topics;
    private final Writer<K, V> writer;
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
    // Those of the user's write that is open, or has just failed.
    private List<Partition> writing = List.of();

    Member(
            DataSource dataSource,
            Map<String, Object> config,
            List<String> topics,
            Writer<K, V> writer,
            String keyStart,
            Duration ttl,
            String source) {
        this.topics = topics;
        this.writer = writer;
        this.ttl = ttl;
        this.keyStart = keyStart;
        broker = new Broker<>(config);
        keys = new Keys(dataSource, ttl, broker.pollInterval, source);
    }

    void start() throws SQLException {
        try {
            for (String topic : topics) {
                keys.requireAccess(keyOf(new TopicPartition(topic, 0)));
            }
        } catch (SQLException error) {
            if (Backoff.isUnreachable(error)) {
                throw error;
            }
            retryAt = after(backoff.delayAfter(error));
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

    void run(BooleanSupplier stopped) throws SQLException, IOException {
        try {
            while (!stopped.getAsBoolean()) {
                step();
            }
        } catch (SQLException | IOException | RuntimeException error) {
            report(error);
            throw error;
        }
    }

    /** On the keys that the error is about, or else on all. */
    private void report(Exception error) {
        List<Partition> about = namedBy(error);
        if (about.isEmpty()) {
            about = writing.isEmpty() ? select(p -> p.token != null) : writing;
        }
        keys.reportError(about, error);
    }

    private List<Partition> namedBy(Exception error) {
        String key = error instanceof CkptException typed ? typed.key() : null;
        return select(p -> p.key.equals(key));
    }

    private void step() throws SQLException, IOException {
        writing = List.of();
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
                count(error);
                retryAt = after(backoff.delayAfter(error));
            }
        } catch (KafkaException error) {
            if (!writing.isEmpty()) { // the user's own
                throw error;
            }
            broker.tolerate(error);
            partitions.values().forEach(this::hold);
            retryAt = after(HELD_UP);
        }
    }

    private void count(SQLException error) throws SQLException {
        if (!writing.isEmpty() && Backoff.isRetryable(error) && !Failures.isWaitedOut(error)) {
            for (Partition partition : writing) {
                partition.failures.add(error, partition.key, ttl);
            }
            report(error);
        }
    }

    private void hold(Partition partition) {
        partition.ready = false;
        broker.pause(partition.place);
    }

    /** Deals with an error that need hold up only one partition. */
    private boolean blamesOne(SQLException error) {
        for (Partition partition : namedBy(error)) {
            if (isLostLease(error)) {
                LOG.log(
                        Level.WARNING,
                        partition.key + " is acquired again after " + error.getSQLState());
                partition.forces = error instanceof CkptException.Fenced;
                partition.reportedEnd = -1;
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

    private static boolean isLostLease(Exception error) {
        return error instanceof CkptException.Fenced || error instanceof CkptException.LeaseEnded;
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
            List<Partition> leased = select(p -> p.token != null && p.topicId != null);
            broker.mirror(leased);
            keys.reportEnds(leased, broker.lastEnds(leased));
            mirrorAt = after(MIRROR);
        }
        List<Partition> waiting = select(p -> !p.ready && passed(p.due));
        if (waiting.isEmpty()) {
            return;
        }
        long deadline = after(HELD_UP);
        Map<String, Topic> found = askTopics(waiting).get();
        waiting.sort(Comparator.comparingLong(p -> p.due - deadline));
        for (Partition partition : waiting) {
            prepare(partition, found.get(partition.place.topic()));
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
            } catch (CkptException.Fenced | CkptException.LeaseEnded error) {
                if (!blamesOne(error)) {
                    throw error;
                }
            }
        }
        List<Partition> ready = select(p -> p.ready);
        if (!ready.isEmpty()) {
            holdChanged(ready, askTopics(ready).get());
        }
    }

    private void prepare(Partition partition, Topic topic) throws SQLException {
        if (topic == null) {
            LOG.log(
                    Level.WARNING,
                    partition.key + " waits, because the broker no longer has its topic");
            partition.topicId = null;
            partition.due = after(HELD_UP);
            return;
        }
        try {
            if (partition.fenced) {
                // A stalled consumer can take a lease after it has lost the partition. Only the
                // broker knows which of two is the member.
                broker.proveMembership(partition);
            }
            if (keys.take(partition, topic, broker::startOf)) {
                partition.ready = broker.readFromPosition(partition);
            } else {
                LOG.log(Level.WARNING, "waiting for the lease on " + partition.key);
                partition.due = after(HELD_UP);
            }
        } catch (SQLException error) {
            if ("55P03".equals(error.getSQLState())) {
                postpone(partition, error);
            } else if (!blamesOne(error)) {
                throw error;
            }
        } catch (KafkaException error) {
            broker.tolerate(error);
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
        Supplier<Map<String, Topic>> found = askTopics(polls.moves.keySet());
        try {
            commit(polls.batches, polls.moves, found);
        } catch (TopicChanged changed) {
            polls.moves.keySet().forEach(this::hold);
            return;
        } catch (SQLException | IOException | RuntimeException error) {
            // Smaller batches would each have a limit of their own, and so get past it.
            if (mayBeARecordsFault(error) && !writer.isOverLimit(error)) {
                List<Partition> suspects = writing;
                var records = polls.batches.stream().flatMap(List::stream).toList();
                error.addSuppressed(new Note(findBadRecord(records, found)));
                writing = writing.isEmpty() ? suspects : writing;
            }
            throw error;
        }
        if (!broker.pollsSingly) {
            long fitting =
                    SHARED_SPAN.toNanos() * polls.batches.size() / (System.nanoTime() - began);
            sharingPolls = Math.min(fitting, MOST_SHARING_POLLS);
        }
    }

    private void commit(
            List<List<ConsumerRecord<K, V>>> batches,
            Map<Partition, Position> moves,
            Supplier<Map<String, Topic>> found)
            throws SQLException, IOException {
        List<Partition> moved = List.copyOf(moves.keySet());
        writing = List.of();
        AtomicLong rejected = new AtomicLong();
        keys.advance(
                moves,
                db -> {
                    writing = moved;
                    for (List<ConsumerRecord<K, V>> records : batches) {
                        rejected.addAndGet(writer.write(db, records));
                    }
                    writing = List.of();
                    if (holdChanged(moved, found.get())) {
                        throw new TopicChanged();
                    }
                    writing = batches.isEmpty() ? List.of() : moved;
                });
        writing = List.of();
        writer.logCommitted(rejected.get());
        backoff.reset();
        moved.forEach(partition -> partition.failures.reset());
    }

    private boolean mayBeARecordsFault(Exception error) {
        if (error instanceof SQLException refusal
                && (Backoff.isRetryable(refusal)
                        || Faults.isOfSetup(refusal)
                        || "2D000".equals(refusal.getSQLState()))) {
            return false;
        }
        return !writing.isEmpty()
                && !isLostLease(error)
                && !(error instanceof CkptException.NoProgress);
    }

    /** Loads the records before the first that fails alone, by halves, and describes that one. */
    private String findBadRecord(
            List<ConsumerRecord<K, V>> records, Supplier<Map<String, Topic>> found)
            throws SQLException {
        Deque<List<ConsumerRecord<K, V>>> parts = new ArrayDeque<>(List.of(records));
        while (!parts.isEmpty()) {
            List<ConsumerRecord<K, V>> part = parts.pop();
            try {
                if (part != records) {
                    Map<Partition, Position> moves = new HashMap<>();
                    part.forEach(record -> moves.put(partitionOf(record), Polls.after(record)));
                    commit(List.of(part), moves, found);
                    continue;
                }
            } catch (SQLException | IOException | RuntimeException error) {
                if (!mayBeARecordsFault(error)) {
                    break;
                }
            }
            if (part.size() == 1) {
                return keys.describeBadRecord(partitionOf(part.get(0)), part.get(0).offset());
            }
            parts.push(part.subList(part.size() / 2, part.size()));
            parts.push(part.subList(0, part.size() / 2));
        }
        ConsumerRecord<K, V> first = records.get(0);
        return "No single record was found at fault among %d, of which the first is of topic %s, partition %d, offset %d."
                .formatted(records.size(), first.topic(), first.partition(), first.offset());
    }

    private Partition partitionOf(ConsumerRecord<K, V> record) {
        return partitions.get(new TopicPartition(record.topic(), record.partition()));
    }

    private void outOfRange(OffsetOutOfRangeException error) throws SQLException {
        // The failed poll may have dropped other partitions' records.
        List<Partition> refused = select(p -> p.ready && error.partitions().contains(p.place));
        partitions.values().forEach(this::hold);
        // An error about a partition that was not ready is not about its stored position.
        if (refused.isEmpty()) {
            return;
        }
        Map<String, Topic> found = askTopics(refused).get();
        for (Partition partition : refused) {
            if (holdChanged(List.of(partition), found)) {
                continue;
            }
            String truncation = null;
            if (error instanceof LogTruncationException cuts) {
                OffsetAndMetadata cut = cuts.divergentOffsets().get(partition.place);
                truncation =
                        cut == null
                                ? "its leader epoch is unknown"
                                : "the old leader's end offset is " + cut.offset();
            }
            keys.requirePosition(
                    partition, broker.start(partition), broker.end(partition), truncation);
        }
    }

    private Supplier<Map<String, Topic>> askTopics(Collection<Partition> about) {
        return broker.topics(about.stream().map(p -> p.place.topic()).toList());
    }

    /** Holds those whose topic is gone, or has another id, which the server judges at the take. */
    private boolean holdChanged(Collection<Partition> checked, Map<String, Topic> found) {
        boolean any = false;
        for (Partition partition : checked) {
            Topic topic = found.get(partition.place.topic());
            if (topic == null || !topic.id().equals(partition.topicId)) {
                hold(partition);
                any = true;
            }
        }
        return any;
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
                broker.mirror(select(p -> p.token != null && p.topicId != null));
            }
        } catch (SQLException error) {
            LOG.log(Level.WARNING, "the leases are left to lapse: " + error.getMessage());
        }
    }
}
