package ckpt;

import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;

/** The writes of one transaction. They use this connection, and neither commit nor close it. */
@FunctionalInterface
public interface Work {
    void run(Connection db) throws SQLException, IOException;
}
