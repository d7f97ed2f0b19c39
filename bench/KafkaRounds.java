import ckpt.BatchWriter;
import ckpt.kafka.KafkaLoader;

import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.postgresql.PGConnection;
import org.postgresql.ds.PGSimpleDataSource;

import java.io.IOException;
import java.io.StringReader;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Scanner;
import java.util.logging.Level;
import java.util.logging.Logger;

import javax.sql.DataSource;

/**
 * The Java side of kafka_loader.py: KafkaRounds JDBC_URL BROKER POLL TOTAL. For each input line
 * "LOADER GROUP HOW" it reads the whole topic, and prints the seconds per poll.
 */
public final class KafkaRounds implements BatchWriter<ConsumerRecord<String, String>> {
    private final boolean copies;
    private final int total;
    private Runnable onLast = () -> {};
    private int count;
    private int untimed;
    private long start;
    private long end;

    private KafkaRounds(boolean copies, int total) {
        this.copies = copies;
        this.total = total;
    }

    @Override
    public void write(Connection db, List<ConsumerRecord<String, String>> records)
            throws SQLException, IOException {
        String[] values = records.stream().map(ConsumerRecord::value).toArray(String[]::new);
        if (copies) {
            db.unwrap(PGConnection.class)
                    .getCopyAPI()
                    .copyIn("COPY clicks FROM STDIN", new StringReader(String.join("\n", values)));
        } else {
            try (PreparedStatement insert =
                    db.prepareStatement("INSERT INTO clicks SELECT unnest(?::jsonb[])")) {
                insert.setArray(1, db.createArrayOf("text", values));
                insert.executeUpdate();
            }
        }
        count += records.size();
        end = System.nanoTime();
        // The clock starts after a tenth, when the consumer has long joined.
        if (untimed == 0 && count >= total / 10) {
            untimed = count;
            start = end;
        }
        if (count >= total) {
            onLast.run();
        }
    }

    private void withCkpt(DataSource database, Map<String, Object> config)
            throws SQLException, IOException {
        var loader = new KafkaLoader<>(database, config, List.of("clicks"), this);
        onLast = loader::stop;
        loader.run();
    }

    private void withAutoCommit(DataSource database, Map<String, Object> config)
            throws SQLException, IOException {
        try (var consumer = new KafkaConsumer<String, String>(config);
                Connection db = database.getConnection()) {
            consumer.subscribe(List.of("clicks"));
            while (count < total) {
                List<ConsumerRecord<String, String>> records = new ArrayList<>();
                consumer.poll(Duration.ofMillis(100)).forEach(records::add);
                if (!records.isEmpty()) {
                    write(db, records);
                }
            }
        }
    }

    public static void main(String[] arguments) throws SQLException, IOException {
        Logger.getLogger("").setLevel(Level.WARNING);
        PGSimpleDataSource database = new PGSimpleDataSource();
        database.setURL(arguments[0]);
        database.setOptions("-c synchronous_commit=on");
        int poll = Integer.parseInt(arguments[2]);

        for (Scanner lines = new Scanner(System.in, StandardCharsets.UTF_8);
                lines.hasNextLine(); ) {
            String[] words = lines.nextLine().split(" ", 3);
            Map<String, Object> config =
                    Map.of(
                            "bootstrap.servers",
                            arguments[1],
                            "group.id",
                            words[1],
                            "max.poll.records",
                            poll,
                            "auto.offset.reset",
                            "earliest",
                            "enable.metrics.push",
                            false,
                            "key.deserializer",
                            StringDeserializer.class,
                            "value.deserializer",
                            StringDeserializer.class);
            var round = new KafkaRounds(words[2].equals("COPY"), Integer.parseInt(arguments[3]));
            if (words[0].equals("ckpt")) {
                round.withCkpt(database, config);
            } else {
                round.withAutoCommit(database, config);
            }
            System.out.println(
                    (round.end - round.start) / 1e9 / (round.count - round.untimed) * poll);
        }
    }
}
