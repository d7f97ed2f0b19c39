// Loads a file of "id<TAB>body" lines into the table events, each line exactly once.
//
// usage: java -cp pg-ckpt.jar:postgresql.jar Worker.java KEY HOLDER FILE
// JDBC_URL names the database. Exits 0 when done, 3 when another worker took over, else 1.

import ckpt.CkptException;
import ckpt.Lease;

import org.postgresql.ds.PGSimpleDataSource;

import java.io.BufferedReader;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

public final class Worker {
    private static final int LEASE_SECONDS =
            Integer.parseInt(System.getenv().getOrDefault("LEASE_SECONDS", "30"));
    private static final int BATCH_SIZE = 100;

    // Ids and tokens go up to 2^64-1, which a long cannot hold.
    private record Event(BigInteger id, String body) {}

    /** Replace this with your source. It must give the same events each time, by ascending id. */
    private static final class Source implements AutoCloseable {
        private final BufferedReader lines;
        private BigInteger previous = BigInteger.ZERO;

        Source(Path path) throws IOException {
            lines = Files.newBufferedReader(path);
        }

        List<Event> nextBatch(BigInteger after) throws IOException {
            List<Event> events = new ArrayList<>();
            for (String line; events.size() < BATCH_SIZE && (line = lines.readLine()) != null; ) {
                String[] fields = line.split("\t", 2);
                Event event = new Event(new BigInteger(fields[0]), fields[1]);
                if (event.id.compareTo(previous) <= 0) {
                    throw new IOException(
                            "ids must ascend, but " + event.id + " follows " + previous);
                }
                previous = event.id;
                if (event.id.compareTo(after) > 0) {
                    events.add(event);
                }
            }
            return events;
        }

        @Override
        public void close() throws IOException {
            lines.close();
        }
    }

    /** Replace this with your writes. They must use this connection, and must not commit. */
    private static void writeEvents(Connection db, List<Event> events) throws SQLException {
        String sql = "INSERT INTO events (id, body) SELECT * FROM unnest(?, ?)";
        try (PreparedStatement insert = db.prepareStatement(sql)) {
            insert.setArray(
                    1, db.createArrayOf("numeric", events.stream().map(Event::id).toArray()));
            insert.setArray(
                    2, db.createArrayOf("text", events.stream().map(Event::body).toArray()));
            insert.executeUpdate();
        }
    }

    private static void load(Lease lease, Path path) throws SQLException, IOException {
        BigInteger position = lease.cursor();
        try (Source source = new Source(path)) {
            while (true) {
                List<Event> events = source.nextBatch(position);
                if (events.isEmpty()) {
                    return;
                }
                BigInteger lastId = events.get(events.size() - 1).id;
                lease.advance(position, lastId, db -> writeEvents(db, events));
                position = lastId;
            }
        }
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        if (arguments.length != 3 || System.getenv("JDBC_URL") == null) {
            System.err.println(
                    "usage: JDBC_URL=jdbc:postgresql://... java Worker.java KEY HOLDER FILE");
            System.exit(1);
        }
        PGSimpleDataSource database = new PGSimpleDataSource();
        database.setLoginTimeout(10);
        // A pooler in transaction mode may not keep prepared statements.
        database.setPrepareThreshold(0);
        database.setURL(System.getenv("JDBC_URL"));

        Lease.Request request = Lease.on(database, arguments[0]).holder(arguments[1]);
        try (Lease lease = request.ttl(Duration.ofSeconds(LEASE_SECONDS)).acquire()) {
            lease.retry(() -> load(lease, Path.of(arguments[2])));
        } catch (SQLException error) {
            System.err.println("stopping after " + error.getSQLState() + ": " + error.getMessage());
            System.exit(error instanceof CkptException.Fenced ? 3 : 1);
        }
    }
}
