package ckpt.kafka;

import static ckpt.internal.Backoff.LOG;

import static java.nio.charset.StandardCharsets.UTF_8;

import ckpt.BatchWriter;
import ckpt.internal.Session;
import ckpt.internal.Sql;

import org.apache.kafka.clients.consumer.ConsumerRecord;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.ArrayList;
import java.util.List;

/** Writes a batch inside its transaction, and sets its bad records aside. */
final class Writer<K, V> {
    private static final int LONGEST_MESSAGE = 2000;

    // The message may have characters that the database's encoding lacks.
    private static final String REJECT =
            """
            SELECT ckpt.reject_put(?, ?, ?::bytea, ?, CASE getdatabaseencoding()
                WHEN 'UTF8' THEN convert_from(message, 'UTF8') ELSE encode(message, 'escape') END)
            FROM CAST(? AS bytea) AS message
            """;

    private record Bad(ConsumerRecord<?, ?> record, Exception error) {}

    private final BatchWriter<ConsumerRecord<K, V>> own;
    private final Into into;
    private final String key;
    private final long maxRejects;
    private Exception overLimit;

    /** One of own and into is null. The rejects are kept under the key. */
    Writer(BatchWriter<ConsumerRecord<K, V>> own, Into into, String key, long maxRejects) {
        this.own = own;
        this.into = into;
        this.key = key;
        this.maxRejects = maxRejects;
    }

    /** Returns how many records it has set aside. */
    long write(Connection db, List<ConsumerRecord<K, V>> records) throws SQLException, IOException {
        if (into != null) {
            return ingest(db, records);
        }
        if (maxRejects == 0) {
            own.write(db, records);
            return 0;
        }
        List<Bad> found = new ArrayList<>();
        writeByHalves(db, records, found);
        if (found.size() > maxRejects) {
            throwFirst(found.get(0));
        }
        for (Bad bad : found) {
            String text = bad.error.toString().replace('\0', ' ');
            byte[] message =
                    text.substring(0, Math.min(text.length(), LONGEST_MESSAGE)).getBytes(UTF_8);
            String state = Faults.badState(bad.error);
            Sql.value(db, REJECT, key, originOf(bad.record), bytesOf(bad.record), state, message);
        }
        return found.size();
    }

    /** Whether this is the error of a batch with too many bad records. */
    boolean isOverLimit(Exception error) {
        return error == overLimit;
    }

    void logCommitted(long rejected) {
        if (rejected > 0) {
            LOG.log(
                    Level.WARNING,
                    "records set aside in ckpt.rejects under " + key + ": " + rejected);
        }
    }

    private long ingest(Connection db, List<ConsumerRecord<K, V>> records) throws SQLException {
        List<byte[]> values = records.stream().map(Writer::bytesOf).toList();
        List<String> origins = records.stream().map(Writer::originOf).toList();
        try {
            return into.ingest(db, key, values, origins, maxRejects);
        } catch (SQLException error) {
            overLimit = maxRejects > 0 && Faults.badState(error) != null ? error : null;
            throw error;
        }
    }

    private void writeByHalves(Connection db, List<ConsumerRecord<K, V>> records, List<Bad> found)
            throws SQLException, IOException {
        Exception error = found.size() > maxRejects ? null : attempt(db, records);
        if (error != null && records.size() == 1) {
            found.add(new Bad(records.get(0), error));
        } else if (error != null) {
            writeByHalves(db, records.subList(0, records.size() / 2), found);
            writeByHalves(db, records.subList(records.size() / 2, records.size()), found);
        }
    }

    /** Writes them all, or else none and returns why one is bad. Throws any other error. */
    private Exception attempt(Connection db, List<ConsumerRecord<K, V>> records)
            throws SQLException, IOException {
        Savepoint before = db.setSavepoint();
        Exception refusal = null;
        try {
            own.write(db, new ArrayList<>(records));
        } catch (SQLException | IOException | RuntimeException error) {
            if (Faults.badState(error) == null) {
                throw error;
            }
            refusal = error;
        }
        try {
            if (refusal != null) {
                db.rollback(before);
            }
            db.releaseSavepoint(before);
        } catch (SQLException error) {
            throw List.of("3B001", "25P01").contains(String.valueOf(error.getSQLState()))
                    ? Session.endedByWrites()
                    : error;
        }
        return refusal;
    }

    private void throwFirst(Bad first) throws SQLException, IOException {
        overLimit = first.error;
        overLimit.addSuppressed(
                new Note(
                        "The write failed on this record: %s. Nothing of its batch was loaded, since more than maxRejects (%d) records are bad."
                                .formatted(originOf(first.record), maxRejects)));
        if (overLimit instanceof SQLException error) {
            throw error;
        }
        if (overLimit instanceof IOException error) {
            throw error;
        }
        throw (RuntimeException) overLimit;
    }

    private static String originOf(ConsumerRecord<?, ?> record) {
        return record.topic() + "/" + record.partition() + ":" + record.offset();
    }

    private static byte[] bytesOf(ConsumerRecord<?, ?> record) {
        return record.value() instanceof String text
                ? text.getBytes(UTF_8)
                : (byte[]) record.value();
    }
}
