// Loads a file of "id<TAB>body" lines into the table events, each line exactly once.
//
// usage: java -cp postgresql.jar Worker.java KEY HOLDER FILE
// JDBC_URL names the database. Exits 0 when done, 3 when another worker took over, else 1.

import java.io.BufferedReader;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Properties;

public final class Worker {
    private static final int LEASE_SECONDS = Integer.parseInt(System.getenv().getOrDefault("LEASE_SECONDS", "30"));
    private static final String LEASE = LEASE_SECONDS + "s";
    private static final int BATCH_SIZE = 100;

    private static final String FENCED = "KP001";
    // SQLSTATEs, and classes of them, that a wait, a new connection and a new look at the cursor can cure.
    private static final List<String> RETRYABLE =
        List.of("KP002", "KP003", "KP006", "KP008", "08", "25006", "25P03", "25P04", "40", "53", "55P03", "57");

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
            for (String line; events.size() < BATCH_SIZE && (line = lines.readLine()) != null;) {
                String[] fields = line.split("\t", 2);
                Event event = new Event(new BigInteger(fields[0]), fields[1]);
                if (event.id.compareTo(previous) <= 0) {
                    throw new IOException("ids must ascend, but " + event.id + " follows " + previous);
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
        // One statement: a client that freezes inside executeBatch or COPY escapes the idle timeout.
        String sql = "INSERT INTO events (id, body) SELECT * FROM unnest(?, ?)";
        try (PreparedStatement insert = db.prepareStatement(sql)) {
            insert.setArray(1, db.createArrayOf("numeric", events.stream().map(Event::id).toArray()));
            insert.setArray(2, db.createArrayOf("text", events.stream().map(Event::body).toArray()));
            insert.executeUpdate();
        }
    }

    /** A connection in autocommit mode, so a token is committed by the time that it is returned. */
    private static Connection connect() throws SQLException {
        Properties defaults = new Properties();
        defaults.setProperty("socketTimeout", Integer.toString(LEASE_SECONDS + 60));
        // A pooler in transaction mode may not keep prepared statements.
        defaults.setProperty("prepareThreshold", "0");
        return DriverManager.getConnection(System.getenv("JDBC_URL"), defaults);
    }

    /** The first column of a query's first row, or null where there is no row. */
    private static String select(Connection db, String sql, Object... values) throws SQLException {
        try (PreparedStatement statement = db.prepareStatement(sql)) {
            for (int i = 0; i < values.length; i++) {
                statement.setObject(i + 1, values[i] instanceof BigInteger n ? new BigDecimal(n) : values[i]);
            }
            try (ResultSet rows = statement.executeQuery()) {
                return rows.next() ? rows.getString(1) : null;
            }
        }
    }

    private final String key;
    private final String holder;
    private final Path path;
    private BigInteger token;
    private int failures;

    private Worker(String key, String holder, Path path) {
        this.key = key;
        this.holder = holder;
        this.path = path;
    }

    private int run() throws IOException, InterruptedException {
        while (true) {
            // Closing the connection rolls back whatever is still open.
            try (Connection db = connect()) {
                // The token outlives a connection. Acquiring again would hide a takeover.
                if (token == null) {
                    token = acquire(db);
                    Thread heartbeat = new Thread(this::heartbeat, "heartbeat");
                    heartbeat.setDaemon(true);
                    heartbeat.start();
                }
                load(db);
                select(db, "SELECT ckpt.lease_release(?, ?)", key, token);
                return 0;
            } catch (SQLException error) {
                String state = Objects.requireNonNullElse(error.getSQLState(), "XX000");
                if (RETRYABLE.stream().noneMatch(state::startsWith)) {
                    System.err.println("stopping after " + state + ": " + error.getMessage());
                    return state.equals(FENCED) ? 3 : 1;
                }
                System.err.println("retrying after " + state + ": " + error.getMessage());
                failures = Math.min(failures + 1, 7);
                Thread.sleep((long) (Math.random() * (50 << failures)));
            }
        }
    }

    private BigInteger acquire(Connection db) throws SQLException, InterruptedException {
        String sql = "SELECT ckpt.lease_acquire(?, ?, ?::interval, timeout => ?::interval)";
        while (true) {
            String granted = select(db, sql, key, holder, LEASE, LEASE);
            if (granted != null) {
                return new BigInteger(granted);
            }
            System.err.println("waiting for the lease on " + key);
            Thread.sleep(1000);
        }
    }

    /** Keeps the lease, on a connection of its own. A missed beat risks a takeover, never the data. */
    private void heartbeat() {
        while (true) {
            try {
                Thread.sleep(LEASE_SECONDS * 1000L / 3);
                try (Connection db = connect()) {
                    select(db, "SELECT ckpt.lease_renew(?, ?, ?::interval)", key, token, LEASE);
                }
            } catch (SQLException error) {
                System.err.println("heartbeat failed with " + error.getSQLState() + ": " + error.getMessage());
                if (FENCED.equals(error.getSQLState())) {
                    return;
                }
            } catch (InterruptedException stopped) {
                return;
            }
        }
    }

    private void load(Connection db) throws SQLException, IOException {
        // Only the cursor knows whether a COMMIT that got no reply has landed.
        String cursor = select(db, "SELECT checkpoint_id FROM ckpt.cursor_get(?)", key);
        BigInteger position = cursor == null ? BigInteger.ZERO : new BigInteger(cursor);
        db.setAutoCommit(false);
        try (Source source = new Source(path)) {
            for (List<Event> events; !(events = source.nextBatch(position)).isEmpty();) {
                BigInteger lastId = events.get(events.size() - 1).id;
                // If this process freezes in the transaction, the server ends it and a takeover can go on.
                select(db, "SELECT set_config('idle_in_transaction_session_timeout', ?, true)", LEASE);
                select(db, "SELECT ckpt.cursor_advance(?, ?, ?, ?, timeout => ?::interval)",
                    key, position, lastId, token, LEASE);
                writeEvents(db, events);
                db.commit();
                position = lastId;
                failures = 0;
            }
        }
        // Not in a finally block: it would commit a cursor whose rows are missing.
        db.setAutoCommit(true);
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        if (arguments.length != 3 || System.getenv("JDBC_URL") == null) {
            System.err.println("usage: JDBC_URL=jdbc:postgresql://... java Worker.java KEY HOLDER FILE");
            System.exit(1);
        }
        System.exit(new Worker(arguments[0], arguments[1], Path.of(arguments[2])).run());
    }
}
