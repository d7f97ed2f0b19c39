import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.transforms.Transformation;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Fails the first change with SQLSTATE 55000, made "by" the server or the driver. A real loss of
 * the source gives the driver's only when one of the connector's threads overtakes another.
 */
public final class FailsOnce implements Transformation<SourceRecord> {
    private static final AtomicBoolean FAILED = new AtomicBoolean();

    private boolean byServer;

    public FailsOnce() {}

    @Override
    public void configure(Map<String, ?> settings) {
        byServer = "server".equals(settings.get("by"));
    }

    @Override
    public SourceRecord apply(SourceRecord record) {
        if (record.topic().endsWith(".items") && !FAILED.getAndSet(true)) {
            try (Connection db = Programs.database().getConnection()) {
                fail(db);
            } catch (SQLException error) {
                throw new ConnectException(error);
            }
        }
        return record;
    }

    private void fail(Connection db) throws SQLException {
        if (byServer) {
            db.createStatement().execute("SELECT lastval()");
        } else {
            CopyIn stream =
                    db.unwrap(PGConnection.class).getCopyAPI().copyIn("COPY changes FROM STDIN");
            stream.endCopy();
            stream.flushCopy();
        }
    }

    @Override
    public ConfigDef config() {
        return new ConfigDef();
    }

    @Override
    public void close() {}
}
