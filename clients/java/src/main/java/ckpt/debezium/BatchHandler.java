package ckpt.debezium;

import ckpt.BatchWriter;
import ckpt.CkptException;
import ckpt.Lease;
import ckpt.Work;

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
    private final Work reset;
    private final Commits commits;
    private boolean needsReset;
    private StreamPosition loaded = StreamPosition.AT_SLOT;
    private StreamPosition seen = StreamPosition.AT_SLOT;
    private boolean replaying = true;
    private boolean awaitsSnapshot;
    private boolean snapshotConfirmed;
    private boolean streamConfirmed;
    private boolean closed;
    private boolean streamed;
    private volatile byte[] resumeOffset;

    /** reset may be null. */
    BatchHandler(
            EngineLease terms,
            Lease lease,
            Settings settings,
            BatchWriter<ChangeEvent<T, T>> writer,
            Work reset) {
        this.lease = lease;
        this.reset = reset;
        commits = new Commits(terms, lease);
        this.settings = settings;
        this.writer = writer;
        String prefix =
                settings.all().getOrDefault("topic.heartbeat.prefix", "__debezium-heartbeat");
        heartbeatTopic = prefix + "." + settings.required("topic.prefix");
    }

    /** Reads the stored offset, and refuses a source that cannot go on from it. */
    void start() throws SQLException, IOException, InterruptedException {
        SourceServer source = checkSource();
        Bookmarks.Stored stored = commits.read();
        awaitsSnapshot = !"no_data".equalsIgnoreCase(settings.all().get("snapshot.mode"));
        if (stored.offset() != null) {
            Map<String, Object> offset = Bookmarks.parse(stored.offset());
            if (!(offset.get("lsn") instanceof Number)) {
                throw new CkptException.PositionLost(
                        lease.key(),
                        lease.key()
                                + " holds no offset of the PostgreSQL connector: "
                                + stored.offset());
            }
            needsReset = StreamPosition.isUnfinishedSnapshot(offset);
            if (!needsReset) {
                awaitsSnapshot = false;
                loaded = StreamPosition.of(offset);
                seen = loaded.atBoundary();
                source.requireChangesAfter(loaded, lease.key(), stored.revision());
                publish(offset);
            } else if (reset == null || !awaitsSnapshot) {
                throw Snapshots.interrupted(lease.key(), stored.revision());
            }
        }
        if (awaitsSnapshot) {
            clearSlot(source);
        }
    }

    /**
     * Only a new slot gives the connector a snapshot that ends just where the stream starts. A
     * bookmark, even one without an offset, says that the old slot is this key's own.
     */
    private void clearSlot(SourceServer source)
            throws SQLException, IOException, InterruptedException {
        if (commits.revision() > 0) {
            // Behind the fence, or a loader that has lost its key could drop the next one's slot.
            lease.transaction(db -> source.dropSlot(settings));
        } else if (source.slotPosition() != null) {
            throw Snapshots.foreignSlot(lease.key(), source.slot());
        } else {
            commits.commit(null, db -> {});
        }
    }

    byte[] resumeOffset() {
        return resumeOffset;
    }

    synchronized boolean hasStreamed() {
        return streamed;
    }

    /** Waits for the batch in hand, however long it takes, and loads no other. */
    void close() {
        commits.abandon();
        synchronized (this) {
            closed = true;
        }
    }

    boolean hasFailedToCommit() {
        return commits.hasFailed();
    }

    private SourceServer checkSource() throws SQLException, IOException {
        SourceServer source = SourceServer.describe(settings);
        lease.transaction(db -> source.check(db, lease));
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
            load(events);
        } catch (SQLException | IOException | RuntimeException error) {
            throw new Failure(error);
        }
        if (!events.isEmpty()) {
            committer.markProcessed(events.get(events.size() - 1));
        }
        committer.markBatchFinished();
    }

    /** The slot may have been made by someone else since the start, or on another server. */
    private void confirmSnapshot(StreamPosition at) throws SQLException, IOException {
        Long slotPosition = checkSource().slotPosition();
        if (slotPosition == null || slotPosition != at.boundary()) {
            throw new SQLException("the connector's snapshot is not that of its slot", "40001");
        }
        snapshotConfirmed = true;
    }

    private void confirmStream() throws SQLException, IOException {
        SourceServer source = checkSource();
        source.requireChangesAfter(loaded, lease.key(), commits.revision());
        if (loaded.boundary() == 0) {
            // The stream starts at the slot's position. Once that is stored, a later run can tell
            // if the slot was made anew.
            loaded = new StreamPosition(source.slotPosition(), loaded.lsn(), loaded.count());
            seen = loaded.atBoundary();
        }
        streamConfirmed = true;
    }

    private void load(List<ChangeEvent<T, T>> events)
            throws SQLException, IOException, InterruptedException {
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
                if (!snapshotConfirmed) {
                    confirmSnapshot(seen);
                }
            } else {
                if (!streamConfirmed) {
                    confirmStream();
                }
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
            throws SQLException, IOException, InterruptedException {
        commits.commit(
                Bookmarks.JSON.writeValueAsString(offset),
                db -> {
                    if (needsReset) {
                        reset.run(db);
                    }
                    if (!events.isEmpty()) {
                        writer.write(db, events);
                    }
                });
        needsReset = false;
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
