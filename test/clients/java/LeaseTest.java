import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import ckpt.CkptException;
import ckpt.Lease;
import ckpt.Work;
import ckpt.debezium.DebeziumLoader;
import ckpt.internal.Sql;
import ckpt.kafka.KafkaLoader;

import com.zaxxer.hikari.HikariDataSource;

import io.debezium.engine.format.Json;

import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;
import org.postgresql.ds.PGSimpleDataSource;

import java.io.IOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;

/** The library's core, and what the loaders refuse at the start. workers.py has the faults. */
@Timeout(180)
class LeaseTest {
    private static final Work INSERT =
            db -> Sql.value(db, "INSERT INTO rows VALUES (1) RETURNING n");
    private static final Work REFUSED = db -> fail("the work ran");

    private final PGSimpleDataSource database = Programs.database();
    private String key;

    private static void execute(String statements) throws SQLException {
        try (Connection db = Programs.database().getConnection();
                Statement statement = db.createStatement()) {
            statement.execute(statements);
        }
    }

    private String value(String query, Object... parameters) throws SQLException {
        try (Connection db = Programs.database().getConnection()) {
            return Sql.value(db, query, parameters);
        }
    }

    private void assertRows(int count) throws SQLException {
        assertEquals(Integer.toString(count), value("SELECT count(*) FROM rows"));
    }

    private void assertRefused(Class<? extends CkptException> type, Executable call) {
        assertEquals(key, assertThrows(type, call).key());
    }

    private static void assertNames(
            String cause, Class<? extends Exception> type, Executable call) {
        String message = assertThrows(type, call).getMessage();
        assertTrue(message.contains(cause), message);
    }

    @BeforeAll
    static void createObjects() throws SQLException {
        execute("CREATE TABLE rows (n integer); CREATE ROLE stranger LOGIN");
        execute("CREATE DATABASE empty");
    }

    @BeforeEach
    void startAfresh(TestInfo test) throws SQLException {
        key = "it's " + test.getDisplayName() + " ? é";
        execute("TRUNCATE rows");
    }

    @Test
    void cursorRefusesRepeatsAndGaps() throws Exception {
        BigInteger last = BigInteger.TWO.pow(64).subtract(BigInteger.ONE);
        try (Lease lease = Lease.on(database, key).acquire()) {
            assertEquals(BigInteger.ZERO, lease.cursor());
            lease.advance(0, 10, INSERT);
            assertRefused(
                    CkptException.AlreadyCommitted.class, () -> lease.advance(0, 10, REFUSED));
            assertRefused(CkptException.PositionMoved.class, () -> lease.advance(11, 12, REFUSED));
            lease.advance(BigInteger.TEN, last, new byte[] {1}, INSERT);
            assertRefused(
                    CkptException.OtherContent.class,
                    () -> lease.advance(BigInteger.TEN, last, new byte[] {2}, REFUSED));
            assertEquals(last, lease.cursor());
        }
        assertRows(2);
        assertEquals("f", value("SELECT lease_live FROM ckpt.status WHERE key = ?", key));
    }

    @Test
    void watermarkIsExact() throws Exception {
        String mark = "[\"2025-03-01\", 9007199254740993.10]";
        try (Lease lease = Lease.on(database, key).acquire()) {
            assertNull(lease.watermark());
            lease.advanceWatermark(null, mark, INSERT);
            assertEquals(mark, lease.watermark());
            assertRefused(
                    CkptException.PositionMoved.class,
                    () -> lease.advanceWatermark(null, "[\"2026\", 1]", REFUSED));
            String put = "SELECT ckpt.bookmark_put_returning(?, 'other', 1, '1', ?)";
            assertRefused(
                    CkptException.IncompatibleBookmark.class,
                    () -> lease.transaction(db -> Sql.value(db, put, key, lease.token())));
        }
        assertRows(1);
    }

    @Test
    void bookmarkIsCompared() throws Exception {
        try (Lease lease = Lease.on(database, key).acquire()) {
            assertEquals(new Lease.Bookmark(null, 0), lease.bookmark("api", 1));
            lease.advanceBookmark("api", 1, 0, "\"page\"", INSERT);
            assertEquals(new Lease.Bookmark("\"page\"", 1), lease.bookmark("api", 1));
            assertRefused(
                    CkptException.PositionMoved.class,
                    () -> lease.advanceBookmark("api", 1, 0, "2", REFUSED));
        }
        assertRows(1);
    }

    @Test
    void slowWorkEndsTheRetriesAndShowsInStatus() throws Exception {
        Work slow =
                db -> {
                    awaitEnd(Sql.value(db, "SELECT pg_backend_pid()"));
                    INSERT.run(db);
                };
        try (Lease lease = Lease.on(database, key).ttl(Duration.ofMillis(500)).acquire()) {
            lease.advance(0, 1, INSERT);
            lease.reportEnd(8);
            assertNames(
                    "raise ttl",
                    SQLException.class,
                    () -> lease.retry(() -> lease.advance(1, 2, slow)));
        }
        assertEquals(
                "7 failing",
                value("SELECT lag || ' ' || state FROM ckpt.status WHERE key = ?", key));
    }

    private void awaitEnd(String backend) throws SQLException {
        while (value("SELECT 1 FROM pg_stat_activity WHERE pid = ?::integer", backend) != null) {
            value("SELECT pg_sleep(0.05)");
        }
    }

    @Test
    void batchOutlastsTheIdleTimeoutAndAStatementTheDeadline() throws Exception {
        database.setOptions("-c idle_session_timeout=1s");
        String[] backend = new String[1];
        try (Lease lease = Lease.on(database, key).ttl(Duration.ofSeconds(1)).acquire()) {
            lease.advance(
                    0, 1, db -> backend[0] = Sql.value(db, "SELECT pg_backend_pid(), pg_sleep(4)"));
            awaitEnd(backend[0]);
            lease.advance(1, 2, INSERT);
        }
        assertRows(1);
    }

    private static void raiseWrapped(Connection db, String state) {
        try {
            Sql.value(db, "DO $$ BEGIN RAISE USING ERRCODE = '" + state + "'; END $$");
        } catch (SQLException error) {
            throw new IllegalStateException("a framework's", error);
        }
    }

    @Test
    void wrappedErrorIsRetriedOnlyIfThatCanCureIt() throws Exception {
        int[] attempts = {0};
        Work deadlocksOnce =
                db -> {
                    INSERT.run(db);
                    if (attempts[0]++ == 0) {
                        raiseWrapped(db, "40P01");
                    }
                };
        try (Lease lease = Lease.on(database, key).acquire()) {
            lease.retry(() -> lease.advance(0, 1, deadlocksOnce));
            assertNames(
                    "a framework's",
                    IllegalStateException.class,
                    () -> lease.retry(() -> lease.advance(1, 2, db -> raiseWrapped(db, "23505"))));
        }
        assertRows(1);
    }

    @Test
    void endOfAnotherKeysLeaseIsLeftToItsOwnRetry() throws Exception {
        String raise = "DO $$ BEGIN RAISE SQLSTATE 'KP009' USING CONSTRAINT = 'other'; END $$";
        int[] attempts = {0};
        Work endsOnce =
                db -> {
                    if (attempts[0]++ == 0) {
                        Sql.value(db, raise);
                    }
                };
        try (Lease lease = Lease.on(database, key).acquire()) {
            assertNames(
                    "KP009",
                    CkptException.LeaseEnded.class,
                    () -> lease.retry(() -> lease.transaction(endsOnce)));
        }
    }

    @Test
    void poolLosesAConnectionThatGotClass57() throws Exception {
        List<String> backends = new ArrayList<>();
        Work outdatedOnce =
                db -> {
                    backends.add(Sql.value(db, "SELECT pg_backend_pid()"));
                    if (backends.size() == 1) {
                        Sql.value(db, "DO $$ BEGIN RAISE USING ERRCODE = '57000'; END $$");
                    }
                };
        try (HikariDataSource pool = new HikariDataSource()) {
            pool.setDataSource(database);
            pool.setMaximumPoolSize(1);
            try (Lease lease = Lease.on(pool, key).ttl(Duration.ofHours(1)).acquire()) {
                lease.retry(() -> lease.advance(0, 1, outdatedOnce));
            }
        }
        assertEquals(2, backends.stream().distinct().count());
    }

    @Test
    void takeoverFencesAndIsReported() throws Exception {
        CompletableFuture<SQLException> lost = new CompletableFuture<>();
        Lease.Request request =
                Lease.on(database, key).ttl(Duration.ofSeconds(3)).onLost(lost::complete);
        try (Lease lease = request.acquire()) {
            value("SELECT ckpt.lease_acquire(?, 'successor', '1 hour', force => true)", key);
            assertRefused(
                    CkptException.Fenced.class,
                    () -> lease.retry(() -> lease.transaction(REFUSED)));
            assertInstanceOf(CkptException.Fenced.class, lost.get());
        }
        assertEquals("t", value("SELECT lease_live FROM ckpt.status WHERE key = ?", key));
    }

    @Test
    void pauseAndTimeout() throws Exception {
        try (Lease lease = Lease.on(database, key).ttl(Duration.ofSeconds(3)).acquire();
                Connection other = database.getConnection()) {
            other.setAutoCommit(false);
            Sql.value(other, "SELECT ckpt.cursor_advance(?, 0, 1, ?)", key, lease.token());
            assertRefused(CkptException.TimedOut.class, () -> lease.advance(0, 2, REFUSED));
            other.rollback();
            execute("CALL ckpt.key_pause(" + Sql.literal(key) + ")");
            assertRefused(CkptException.Paused.class, () -> lease.advance(0, 2, REFUSED));
        }
    }

    @Test
    void otherSourceTakesNothingOver() throws Exception {
        try (Lease lease = Lease.on(database, key).holder("same").source("a").acquire()) {
            assertRefused(
                    CkptException.OtherSource.class,
                    Lease.on(database, key).holder("same").source("b")::acquire);
            lease.transaction(INSERT);
        }
        assertRows(1);
    }

    @Test
    void workThatFailsOrEndsItsTransactionDoesNotCount() throws Exception {
        Work catches = db -> assertThrows(SQLException.class, () -> Sql.value(db, "SELECT 1 / 0"));
        Work rollsBack =
                db -> {
                    db.rollback();
                    INSERT.run(db);
                };
        Work fails =
                db -> {
                    INSERT.run(db);
                    throw new IOException("no more");
                };
        try (Lease lease = Lease.on(database, key).acquire()) {
            assertEquals(
                    "25P02",
                    assertThrows(SQLException.class, () -> lease.advance(0, 1, catches))
                            .getSQLState());
            assertNames("rolled back", SQLException.class, () -> lease.advance(0, 1, rollsBack));
            assertNames(
                    "no more",
                    IOException.class,
                    () -> lease.retry(() -> lease.advance(0, 1, fails)));
            assertEquals(BigInteger.ZERO, lease.cursor());
            for (String ending : List.of("ROLLBACK; BEGIN", "COMMIT; BEGIN")) {
                Work restarts =
                        db -> {
                            db.createStatement().execute(ending);
                            INSERT.run(db);
                        };
                assertNames("rolled back", SQLException.class, () -> lease.advance(0, 1, restarts));
            }
        }
        assertRows(0);
    }

    @Test
    void poolGetsItsConnectionsBackAsTheyWere() throws Exception {
        try (HikariDataSource pool = new HikariDataSource()) {
            pool.setDataSource(database);
            pool.setMaximumPoolSize(1);
            try (Lease lease = Lease.on(pool, key).ttl(Duration.ofHours(1)).acquire()) {
                lease.advance(0, 1, INSERT);
                assertRefused(
                        CkptException.AlreadyCommitted.class, () -> lease.advance(0, 1, REFUSED));
            }
            try (Connection db = pool.getConnection()) {
                assertTrue(db.getAutoCommit());
                assertEquals("0", Sql.value(db, "SHOW idle_in_transaction_session_timeout"));
                assertEquals("0", Sql.value(db, "SHOW lock_timeout"));
            }
        }
        assertRows(1);
    }

    @Test
    void startNamesWhatIsMissing() throws Exception {
        try (Socket unused = new Socket()) {
            unused.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            var noBroker =
                    Map.of(
                            "bootstrap.servers",
                            "127.0.0.1:" + unused.getLocalPort(),
                            "group.id",
                            "group",
                            "key.deserializer",
                            StringDeserializer.class,
                            "value.deserializer",
                            StringDeserializer.class);
            var loader =
                    new KafkaLoader<>(
                            database, noBroker, List.of("topic"), (db, records) -> fail());
            assertNames("no broker answers at 127.0.0.1", RuntimeException.class, loader::run);

            for (Executable start :
                    List.<Executable>of(
                            Lease.on(database, key).source("a")::acquire, loader::run)) {
                database.setURL(System.getenv("JDBC_URL"));
                database.setUser("stranger");
                assertEquals("42501", assertThrows(SQLException.class, start).getSQLState());
                database.setUser("postgres");
                database.setDatabaseName("empty");
                assertNames("CREATE EXTENSION ckpt", CkptException.NotInstalled.class, start);
                database.setDatabaseName("mistyped");
                assertNames("mistyped", SQLException.class, start);
                database.setPortNumbers(new int[] {unused.getLocalPort()});
                assertNames("127.0.0.1:" + unused.getLocalPort(), SQLException.class, start);
            }
        }
    }

    @Test
    void badSettingsAreNamed() {
        Class<IllegalArgumentException> bad = IllegalArgumentException.class;
        assertNames("ttl", bad, () -> Lease.on(database, key).ttl(Duration.ZERO));
        assertNames(
                "group.id",
                bad,
                () ->
                        new KafkaLoader<>(
                                database,
                                Map.of("bootstrap.servers", "127.0.0.1:1"),
                                List.of("t"),
                                (db, r) -> fail()));
        Properties properties = new Properties();
        Executable start =
                () ->
                        new DebeziumLoader<>(database, properties, Json.class, (db, r) -> fail())
                                .run();
        for (String name :
                List.of(
                        "name",
                        "topic.prefix",
                        "database.hostname",
                        "database.dbname",
                        "database.user")) {
            assertNames("have no " + name, bad, start);
            properties.setProperty(name, "127.0.0.1");
        }
        properties.setProperty("notification.enabled.channels", "log,sink");
        assertNames("notification.enabled.channels=sink", bad, start);
    }
}
