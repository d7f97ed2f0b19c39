package ckpt.kafka;

import ckpt.Work;
import ckpt.internal.Holders;
import ckpt.internal.Session;
import ckpt.internal.Sql;
import ckpt.kafka.Partition.Position;

import java.io.IOException;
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

/**
 * The partitions' keys in the database. A key's cursor is the next offset to read, and its source
 * is the topic's id. Its bookmark has the leader epoch of the last record, by which the broker can
 * tell that the log was truncated below the cursor. The Python package stores the same.
 */
final class Keys implements AutoCloseable {
    // A takeover waits only this long for a frozen consumer, so that other partitions go on.
    private static final Duration TAKEOVER_WAIT = Duration.ofMillis(200);

    // A client that freezes inside COPY is not idle. From PostgreSQL 17 its transaction can be
    // ended all the same.
    private static final String ADVANCE =
            """
            CASE current_setting('transaction_timeout', true)
                WHEN '0' THEN set_config('transaction_timeout', ?, true) END,
            ckpt.cursor_advance_batch(?, ?::numeric[], ?::numeric[], ?::numeric[], ?::interval)
            """;

    private record Taken(BigInteger token, Position position) {}

    private final Session session;
    private final Duration ttl;
    private final Duration longestBatch;
    private final String holder = Holders.unique();

    Keys(DataSource dataSource, Duration ttl, Duration longestBatch) {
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

    /** Gets a token if need be, and reads the position. A refused source undoes the takeover. */
    void take(Partition partition, String topicId, Function<Partition, Position> first)
            throws SQLException {
        String key = partition.key;
        Taken taken =
                session.transaction(
                        db -> {
                            BigInteger token =
                                    partition.token == null ? acquire(db, key) : partition.token;
                            Session.limitLockWaits(db, TAKEOVER_WAIT);
                            Sql.value(db, "SELECT ckpt.source_check(?, ?, ?)", key, topicId, token);
                            Position position = storedPosition(db, key);
                            if (position == null) {
                                position = first.apply(partition);
                                storeEpoch(db, key, token, position);
                                if (position.offset() > 0) {
                                    Sql.value(
                                            db,
                                            "SELECT ckpt.cursor_advance(?, 0, ?, ?)",
                                            key,
                                            position.offset(),
                                            token);
                                }
                            }
                            return new Taken(token, position);
                        });
        partition.token = taken.token;
        partition.position = taken.position;
        partition.topicId = topicId;
        partition.fenced = false;
    }

    private BigInteger acquire(Connection db, String key) throws SQLException {
        String call = "SELECT ckpt.lease_acquire(?, ?, ?::interval, true, ?::interval)";
        return new BigInteger(Sql.value(db, call, key, holder, ttl, TAKEOVER_WAIT));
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

    /** Null for a key that no consumer has started on. */
    private static Position storedPosition(Connection db, String key) throws SQLException {
        String cursor = Sql.value(db, "SELECT checkpoint_id FROM ckpt.cursor_get(?)", key);
        List<String> bookmark =
                Sql.row(
                        db,
                        "SELECT data ->> 'leader_epoch' FROM ckpt.bookmark_get(?, 'ckpt.kafka', 1)",
                        key);
        if (cursor == null) {
            return bookmark.isEmpty() ? null : new Position(0);
        }
        long offset = Long.parseLong(cursor);
        // After a skip the cursor can lie beyond the stored epoch, which would look like a
        // truncation.
        if (bookmark.isEmpty()
                || !"committed"
                        .equals(Sql.value(db, "SELECT ckpt.commit_outcome(?, ?)", key, offset))) {
            return new Position(offset);
        }
        return new Position(offset, Optional.ofNullable(bookmark.get(0)).map(Integer::valueOf));
    }

    private static void storeEpoch(Connection db, String key, BigInteger token, Position position)
            throws SQLException {
        String data = "{\"leader_epoch\": " + position.leaderEpoch().orElse(null) + "}";
        Sql.value(
                db,
                "SELECT ckpt.bookmark_put_returning(?, 'ckpt.kafka', 1, ?::jsonb, ?)",
                key,
                data,
                token);
    }

    @Override
    public void close() {
        session.close();
    }
}
