import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.transforms.Transformation;

import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Fails each change but the first when it first comes, as a passing fault of the source would. */
public final class FailsEachChange implements Transformation<SourceRecord> {
    private static final Set<List<String>> SEEN = new HashSet<>();

    public FailsEachChange() {}

    @Override
    public SourceRecord apply(SourceRecord record) {
        if (record.topic().startsWith("shop.")) {
            String kind = record.key() + " " + (record.value() == null);
            synchronized (SEEN) {
                if (SEEN.add(List.of(kind, record.sourceOffset().get("lsn").toString()))
                        && SEEN.size() > 1) {
                    throw new ConnectException(new SQLException("a passing fault", "40001"));
                }
            }
        }
        return record;
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public ConfigDef config() {
        return new ConfigDef();
    }

    @Override
    public void close() {}
}
