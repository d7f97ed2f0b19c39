package ckpt;

import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/**
 * Writes a batch on this connection, and neither commits nor closes it. After a rollback the same
 * records come again, so it should have no effect outside the database.
 */
@FunctionalInterface
public interface BatchWriter<R> {
    void write(Connection db, List<R> records) throws SQLException, IOException;
}
