package ckpt.kafka;

import ckpt.kafka.Partition.Position;

import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The polls that go into one transaction, and the positions that they reach. */
final class Polls<K, V> {
    final List<List<ConsumerRecord<K, V>>> batches = new ArrayList<>();
    final Map<Partition, Position> moves = new HashMap<>();
    private final Map<TopicPartition, Partition> assignment;

    Polls(Map<TopicPartition, Partition> assignment) {
        this.assignment = assignment;
    }

    /** Returns whether the poll had records to write. */
    boolean add(ConsumerRecords<K, V> polled) {
        List<ConsumerRecord<K, V>> records = new ArrayList<>(polled.count());
        for (TopicPartition place : polled.partitions()) {
            List<ConsumerRecord<K, V>> run = polled.records(place);
            if (isReady(place) && !run.isEmpty()) {
                records.addAll(run);
                reach(place, after(run.get(run.size() - 1)));
            }
        }
        // These also pass control records and aborted transactions, which would show as lag.
        for (var next : polled.nextOffsets().entrySet()) {
            if (isReady(next.getKey())) {
                reach(
                        next.getKey(),
                        new Position(next.getValue().offset(), next.getValue().leaderEpoch()));
            }
        }
        return !records.isEmpty() && batches.add(records);
    }

    static Position after(ConsumerRecord<?, ?> record) {
        return new Position(record.offset() + 1, record.leaderEpoch());
    }

    private boolean isReady(TopicPartition place) {
        return assignment.containsKey(place) && assignment.get(place).ready;
    }

    private void reach(TopicPartition place, Position position) {
        Partition partition = assignment.get(place);
        if (position.offset() > moves.getOrDefault(partition, partition.position).offset()) {
            moves.put(partition, position);
        }
    }
}
