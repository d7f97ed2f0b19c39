package ckpt.kafka;

import static ckpt.internal.Backoff.LOG;

import ckpt.CkptException;
import ckpt.Work;
import ckpt.internal.Holders;
import ckpt.internal.Session;
import ckpt.internal.Sql;
import ckpt.kafka.Partition.Position;
import ckpt.kafka.Partition.Start;
import ckpt.kafka.Partition.Topic;

import org.apache.kafka.common.TopicPartition;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

import javax.sql.DataSource;

/** The partitions' keys in the database. The server's kafka_ functions have what Python shares. */
final class Keys implements AutoCloseable {
    // A client that freezes inside COPY is not idle. From PostgreSQL 17 its transaction can be
    // ended all the same.
    private static final String ADVANCE =
            """
            CASE current_setting('transaction_timeout', true)
                WHEN '0' THEN set_config('transaction_timeout', ?, true) END,
            ckpt.cursor_advance_batch(?, ?::numeric[], ?::numeric[], ?::numeric[], ?::interval)
            """;

    private static final String REPORT_ENDS =
            """
            SELECT count(ckpt.status_report(key, token, source_end))
            FROM unnest(?::text[], ?::numeric[], ?::numeric[]) AS ends (key, token, source_end)
            """;

    private record Taken(BigInteger token, Position position) {}

    private final Session session;
    private final Duration ttl;
    private final Duration longestBatch;
    private final String source;
    private final String holder = Holders.unique();

    Keys(DataSource dataSource, Duration ttl, Duration longestBatch, String source) {
        this.source = source;
        this.session = new Session(dataSource, ttl);
        this.ttl = ttl;
        this.longestBatch = longestBatch;
    }

    /** A consumer that is assigned nothing at first would otherwise fail only once it is needed. */
    void requireAccess(String key) throws SQLException {
        session.transaction(
                db -> {
                    Session.require(db);
                    String query = "SELECT current_user WHERE NOT ckpt.has_access(?, 'write')";
                    String refused = Sql.value(db, query, key);
                    if (refused != null) {
                        throw new SQLException(
                                "the role %s has no write access to %s: grant it with ckpt.grant_access"
                                        .formatted(refused, key),
                                "42501");
                    }
                    return null;
                });
    }

    /** Gets a token if need be, and reads the position. False while another lease is live. */
    boolean take(Partition partition, Topic topic, Function<Partition, Start> start)
            throws SQLException {
        Taken taken = session.longTransaction(db -> take(db, partition, topic, start));
        if (taken == null) {
            return false;
        }
        partition.token = taken.token;
        partition.position = taken.position;
        partition.topicId = topic.id();
        partition.fenced = false;
        partition.forces = true;
        return true;
    }

    private Taken take(
            Connection db, Partition partition, Topic topic, Function<Partition, Start> start)
            throws SQLException {
        Session.require(db);
        List<String> row =
                Sql.row(
                        db,
                        "SELECT * FROM ckpt.kafka_take(?, ?::numeric, ?, ?::interval, ?, ?,"
                                + " ?::text)",
                        partition.key,
                        partition.token,
                        holder,
                        ttl,
                        partition.forces,
                        topic.id(),
                        source);
        if (row.get(0) == null) {
            return null;
        }
        BigInteger token = new BigInteger(row.get(0));
        String offset = row.get(1);
        Optional<Integer> epoch = Optional.ofNullable(row.get(2)).map(Integer::valueOf);
        if (offset == null) {
            Start first = start.apply(partition);
            epoch = Optional.ofNullable(first.adoptedEpoch());
            offset =
                    Sql.value(
                            db,
                            "SELECT ckpt.kafka_start(?, ?, ?, ?::numeric, ?::integer, ?::numeric,"
                                    + " ?::numeric)",
                            partition.key,
                            token,
                            topic.partitions(),
                            first.adopted(),
                            first.adoptedEpoch(),
                            first.earliest(),
                            first.latest());
        }
        return new Taken(token, new Position(Long.parseLong(offset), epoch));
    }

    /** In one statement, since it comes every second. A lost token is left to the next renewal. */
    void reportEnds(List<Partition> partitions, Map<TopicPartition, Long> ends) {
        List<Partition> grown =
                partitions.stream()
                        .filter(p -> ends.getOrDefault(p.place, p.reportedEnd) != p.reportedEnd)
                        .toList();
        if (grown.isEmpty()) {
            return;
        }
        List<String> keys = grown.stream().map(p -> p.key).toList();
        List<BigInteger> tokens = grown.stream().map(p -> p.token).toList();
        List<Long> offsets = grown.stream().map(p -> ends.get(p.place)).toList();
        try {
            session.transaction(db -> Sql.value(db, REPORT_ENDS, keys, tokens, offsets));
            grown.forEach(p -> p.reportedEnd = ends.get(p.place));
        } catch (SQLException error) {
            LOG.log(Level.INFO, "the partitions' ends were not reported: " + error.getMessage());
        }
    }

    void reportError(List<Partition> partitions, Throwable error) {
        for (Partition partition : partitions) {
            if (!session.report(partition.key, partition.token, null, error)) {
                return;
            }
        }
    }

    /** Throws, with the repair, unless a position that the broker refused is sound after all. */
    void requirePosition(Partition partition, long start, long end, String truncation)
            throws SQLException {
        String query = "SELECT ckpt.kafka_loss(?, ?, ?, ?, ?::text)";
        long offset = partition.position.offset();
        String loss =
                session.transaction(
                        db -> Sql.value(db, query, partition.key, offset, start, end, truncation));
        if (loss != null) {
            throw new CkptException.PositionLost(partition.key, loss);
        }
    }

    String describeBadRecord(Partition partition, long offset) throws SQLException {
        return session.transaction(
                db ->
                        Sql.value(
                                db,
                                "SELECT ckpt.kafka_bad_record(?, ?, ?, ?, ?)",
                                partition.key,
                                partition.place.topic(),
                                partition.place.partition(),
                                offset,
                                partition.position.offset()));
    }

    void renew(Partition partition) throws SQLException {
        session.renew(partition.key, partition.token);
    }

    /** Commits the work with these moves. */
    void advance(Map<Partition, Position> moves, Work work) throws SQLException, IOException {
        List<Partition> moved = List.copyOf(moves.keySet());
        Work withEpochs =
                db -> {
                    for (Partition partition : moved) {
                        if (!moves.get(partition)
                                .leaderEpoch()
                                .equals(partition.position.leaderEpoch())) {
                            storeEpoch(db, partition.key, partition.token, moves.get(partition));
                        }
                    }
                    work.run(db);
                };
        session.guarded(
                withEpochs,
                ADVANCE,
                longestBatch,
                moved.stream().map(p -> p.key).toList(),
                moved.stream().map(p -> p.position.offset()).toList(),
                moved.stream().map(p -> moves.get(p).offset()).toList(),
                moved.stream().map(p -> p.token).toList(),
                ttl);
        moves.forEach((partition, position) -> partition.position = position);
    }

    void release(List<Partition> partitions) throws SQLException {
        session.release(partitions.stream().collect(Collectors.toMap(p -> p.key, p -> p.token)));
    }

    private static void storeEpoch(Connection db, String key, BigInteger token, Position position)
            throws SQLException {
        String call =
                "SELECT ckpt.kafka_note(?, ?, jsonb_build_object('leader_epoch', ?::integer))";
        Sql.value(db, call, key, token, position.leaderEpoch().orElse(null));
    }

    @Override
    public void close() {
        session.close();
    }
}
