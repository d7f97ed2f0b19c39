package ckpt.kafka;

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

    final TopicPartition place;
    final String key;
    BigInteger token;
    String topicId;
    Position position = new Position(0);
    boolean ready; // whether the consumer reads from the stored position
    boolean fenced;
    long due = System.nanoTime(); // when to try to make it ready

    Partition(TopicPartition place, String key) {
        this.place = place;
        this.key = key;
    }
}
