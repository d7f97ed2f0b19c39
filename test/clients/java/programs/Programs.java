import com.fasterxml.jackson.databind.ObjectMapper;

import org.postgresql.ds.PGSimpleDataSource;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.logging.Level;
import java.util.logging.Logger;

/** What the programs that the tests run have in common. */
final class Programs {
    // Held, because a logger that is collected forgets its level.
    static final Logger CKPT_LOG = Logger.getLogger("ckpt");

    private static final String PID = Long.toString(ProcessHandle.current().pid());

    private Programs() {}

    static PGSimpleDataSource database() {
        PGSimpleDataSource database = new PGSimpleDataSource();
        database.setURL(System.getenv("JDBC_URL"));
        database.setUser(System.getenv("PGUSER"));
        return database;
    }

    static Properties properties(String json) throws IOException {
        Properties properties = new Properties();
        new ObjectMapper()
                .readTree(json)
                .properties()
                .forEach(
                        field -> properties.setProperty(field.getKey(), field.getValue().asText()));
        return properties;
    }

    /** Exits with 0 if the program returns, also after SIGTERM. Else the error is the last line. */
    static void run(Callable<?> program, Runnable stop) {
        Logger.getLogger("").setLevel(Level.WARNING);
        CKPT_LOG.setLevel(Level.INFO);
        CompletableFuture<Void> never = new CompletableFuture<>();
        Runtime.getRuntime()
                .addShutdownHook(
                        new Thread(
                                () -> {
                                    stop.run();
                                    never.join();
                                }));
        try {
            program.call();
            Runtime.getRuntime().halt(0);
        } catch (Exception error) {
            error.printStackTrace();
            System.err.println(error.toString().replace('\n', ' '));
            Runtime.getRuntime().halt(1);
        }
    }

    /** While $FAULTS/PID names this place, the process stops itself, as in a long pause. */
    static void freezeAt(String place) {
        Path order = Path.of(System.getenv("FAULTS"), PID);
        try {
            if (Files.exists(order) && Files.readString(order).equals(place)) {
                Files.delete(order);
                System.err.println("freezing at " + place);
                new ProcessBuilder("kill", "-STOP", PID).start().onExit().join();
            }
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
