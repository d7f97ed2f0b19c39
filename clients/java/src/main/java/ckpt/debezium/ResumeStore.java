package ckpt.debezium;

import org.apache.kafka.connect.runtime.WorkerConfig;
import org.apache.kafka.connect.storage.OffsetBackingStore;
import org.apache.kafka.connect.util.Callback;

import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.Supplier;

/**
 * The offset store of a DebeziumLoader's engine, and public only so that the engine can make one.
 * It stores nothing, and returns what the loader has committed. The connector starts from that, and
 * confirms it to its slot.
 */
public final class ResumeStore implements OffsetBackingStore {
    static final String ID = Settings.OWN + "loader";

    // The engine hands a store nothing but text.
    static final Map<String, Supplier<byte[]>> OFFSETS = new ConcurrentHashMap<>();

    private Supplier<byte[]> offset;

    @Override
    public void configure(WorkerConfig config) {
        offset = OFFSETS.get(config.originalsStrings().getOrDefault(ID, ""));
        if (offset == null) {
            throw new IllegalArgumentException(
                    "offset.storage must be " + CkptOffsetStore.class.getName());
        }
    }

    @Override
    public Future<Map<ByteBuffer, ByteBuffer>> get(Collection<ByteBuffer> keys) {
        byte[] json = offset.get();
        Map<ByteBuffer, ByteBuffer> found = new HashMap<>();
        keys.forEach(key -> found.put(key, json == null ? null : ByteBuffer.wrap(json)));
        return CompletableFuture.completedFuture(found);
    }

    @Override
    public Future<Void> set(Map<ByteBuffer, ByteBuffer> values, Callback<Void> callback) {
        callback.onCompletion(null, null);
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public Set<Map<String, Object>> connectorPartitions(String connectorName) {
        return Set.of();
    }

    @Override
    public void start() {}

    @Override
    public void stop() {}
}
