package ckpt.kafka;

import ckpt.internal.Failures;

import org.apache.kafka.common.TopicPartition;

import java.math.BigInteger;
import java.util.Optional;

/** What a consumer knows of a partition that it is assigned. */
final class Partition {
    /** The next offset to read, and the leader epoch of the record before it. */
    record Position(long offset, Optional<Integer> leaderEpoch) {
        Position(long offset) {
            this(offset, Optional.empty());
        }
    }

    record Topic(String id, int partitions) {}

    /** The offsets that a new key can start at, as kafka_start takes them. Any may be null. */
    record Start(Long adopted, Integer adoptedEpoch, Long earliest, Long latest) {}

    final Failures failures = new Failures();
    final TopicPartition place;
    final String key;
    BigInteger token;
    String topicId;
    Position position = new Position(0);
    boolean ready; // whether the consumer reads from the stored position
    boolean fenced; // whether the broker has to confirm the membership before the next takeover
    boolean forces = true; // whether that takeover ends a live lease
    long reportedEnd = -1;
    long due = System.nanoTime(); // when to try to make it ready

    Partition(TopicPartition place, String key) {
        this.place = place;
        this.key = key;
    }
}
