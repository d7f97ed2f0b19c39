package ckpt.debezium;

import ckpt.BatchWriter;
import ckpt.CkptException;
import ckpt.Lease;
import ckpt.internal.Sql;

import io.debezium.embedded.EmbeddedEngineChangeEvent;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine.ChangeConsumer;
import io.debezium.engine.DebeziumEngine.RecordCommitter;

import org.apache.kafka.connect.source.SourceRecord;

import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Commits the batches of one run of an engine, each with its offset. */
final class BatchHandler<T> implements ChangeConsumer<ChangeEvent<T, T>> {
    /** Carries what the handler threw through the engine. */
    static final class Failure extends RuntimeException {
        private static final long serialVersionUID = 1;

        Failure(Exception cause) {
            super(cause);
        }
    }

    private final Lease lease;
    private final Settings settings;
    private final BatchWriter<ChangeEvent<T, T>> writer;
    private final String heartbeatTopic;
    private Bookmarks.Stored stored;
    private StreamPosition loaded = StreamPosition.AT_SLOT;
    private StreamPosition seen = StreamPosition.AT_SLOT;
    private boolean replaying = true;
    private boolean awaitsSnapshot;
    private boolean sourceConfirmed;
    private boolean closed;
    private boolean streamed;
    private volatile byte[] resumeOffset;

    BatchHandler(Lease lease, Settings settings, BatchWriter<ChangeEvent<T, T>> writer) {
        this.lease = lease;
        this.settings = settings;
        this.writer = writer;
        String prefix =
                settings.all().getOrDefault("topic.heartbeat.prefix", "__debezium-heartbeat");
        heartbeatTopic = prefix + "." + settings.required("topic.prefix");
    }

    /** Reads the stored offset, and refuses a source that cannot go on from it. */
    void start() throws SQLException, IOException {
        SourceServer source = checkSource();
        lease.transaction(db -> stored = Bookmarks.get(db, lease.key()));
        awaitsSnapshot = !"no_data".equalsIgnoreCase(settings.all().get("snapshot.mode"));
        if (stored.offset() == null) {
            return;
        }
        Map<String, Object> offset = Bookmarks.parse(stored.offset());
        if (!(offset.get("lsn") instanceof Number)) {
            throw new CkptException.PositionLost(
                    lease.key(),
                    lease.key()
                            + " holds no offset of the PostgreSQL connector: "
                            + stored.offset());
        }
        if (!StreamPosition.isUnfinishedSnapshot(offset)) {
            awaitsSnapshot = false;
            loaded = StreamPosition.of(offset);
            seen = loaded.atBoundary();
            source.requireChangesAfter(loaded, lease.key());
        }
        publish(offset);
    }

    byte[] resumeOffset() {
        return resumeOffset;
    }

    synchronized boolean hasStreamed() {
        return streamed;
    }

    /** Waits for the batch in hand, however long it takes, and loads no other. */
    synchronized void close() {
        closed = true;
    }

    private SourceServer checkSource() throws SQLException, IOException {
        SourceServer source = SourceServer.describe(settings);
        lease.transaction(
                db ->
                        Sql.value(
                                db,
                                "SELECT ckpt.source_check(?, ?, ?)",
                                lease.key(),
                                source.identity(),
                                lease.token()));
        return source;
    }

    @Override
    public synchronized void handleBatch(
            List<ChangeEvent<T, T>> events, RecordCommitter<ChangeEvent<T, T>> committer)
            throws InterruptedException {
        if (closed) {
            return;
        }
        try {
            if (!sourceConfirmed) {
                // The connector has connected since the first check, perhaps to another server.
                Long slotPosition = checkSource().slotPosition();
                sourceConfirmed = true;
                if (loaded.boundary() == 0 && slotPosition != null) {
                    // The stream starts at the slot's position. Once that is stored, a later run
                    // can tell if the slot was made anew.
                    loaded = new StreamPosition(slotPosition, loaded.lsn(), loaded.count());
                    seen = loaded.atBoundary();
                }
            }
            load(events);
        } catch (SQLException | IOException | RuntimeException error) {
            throw new Failure(error);
        }
        if (!events.isEmpty()) {
            committer.markProcessed(events.get(events.size() - 1));
        }
        committer.markBatchFinished();
    }

    private void load(List<ChangeEvent<T, T>> events) throws SQLException, IOException {
        List<ChangeEvent<T, T>> fresh = new ArrayList<>();
        Map<String, ?> last = null;
        for (ChangeEvent<T, T> event : events) {
            SourceRecord record = ((EmbeddedEngineChangeEvent<?, ?, ?>) event).sourceRecord();
            Map<String, ?> offset = record.sourceOffset();
            boolean heartbeat = isHeartbeat(record);
            if (StreamPosition.isSnapshot(offset)
                    || awaitsSnapshot && !offset.containsKey("lsn_proc")) {
                // A snapshot of empty tables shows only in the heartbeat that follows it.
                seen = StreamPosition.of(offset);
                awaitsSnapshot = StreamPosition.isSnapshot(offset);
            } else {
                awaitsSnapshot = false;
                seen = heartbeat ? seen.afterHeartbeat(offset) : seen.afterChange(offset);
                if (!seen.isAfter(loaded) && (heartbeat || replaying)) {
                    continue;
                }
            }
            replaying = false;
            loaded = seen;
            last = offset;
            if (!heartbeat) {
                fresh.add(event);
            }
        }
        if (last != null) {
            commit(fresh, StreamPosition.isSnapshot(last) ? last : loaded.stored(last));
            streamed |= !StreamPosition.isSnapshot(last);
        }
    }

    private void commit(List<ChangeEvent<T, T>> events, Map<String, ?> offset)
            throws SQLException, IOException {
        String json = Bookmarks.JSON.writeValueAsString(offset);
        lease.transaction(
                db -> {
                    // The revision shows an earlier COMMIT that landed without a reply.
                    stored = Bookmarks.put(db, lease.key(), lease.token(), json, stored.revision());
                    if (!events.isEmpty()) {
                        writer.write(db, events);
                    }
                });
        publish(offset);
    }

    private void publish(Map<String, ?> offset) throws IOException {
        resumeOffset =
                Bookmarks.JSON.writeValueAsBytes(
                        StreamPosition.isUnfinishedSnapshot(offset)
                                ? offset
                                : loaded.forResuming());
    }

    /** Goes by the schema or the topic, because a transformation can change either. */
    private boolean isHeartbeat(SourceRecord record) {
        return record.valueSchema() != null
                        && "io.debezium.connector.common.Heartbeat"
                                .equals(record.valueSchema().name())
                || heartbeatTopic.equals(record.topic());
    }
}
