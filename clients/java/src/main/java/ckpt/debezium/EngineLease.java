package ckpt.debezium;

import ckpt.CkptException;
import ckpt.Lease;
import ckpt.Work;
import ckpt.internal.Holders;
import ckpt.internal.Session;
import ckpt.internal.Sql;

import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.Consumer;

import javax.sql.DataSource;

/** The terms on which an engine holds its key. */
record EngineLease(DataSource dataSource, String key, String holder, Duration ttl) {
    static EngineLease of(DataSource dataSource, Settings settings) {
        return new EngineLease(
                dataSource,
                settings.engineKey(),
                settings.all().getOrDefault(Settings.OWN + "holder", Holders.unique()),
                settings.milliseconds(Settings.OWN + "ttl.ms", Holders.DEFAULT_TTL));
    }

    /** A lease that a recovery has ended is not lost: the next commit acquires it again. */
    Lease.Request request(Consumer<SQLException> onLost) {
        return Lease.on(dataSource, key)
                .holder(holder)
                .ttl(ttl)
                .onLost(
                        error -> {
                            if (!(error instanceof CkptException.LeaseEnded)) {
                                onLost.accept(error);
                            }
                        });
    }

    /**
     * A transaction for Lease.retry, while the engine runs. After a recovery, retry would wait for
     * a standby that got the lease first, and that standby for this engine's slot. So this takes
     * the lease at once, or throws Fenced.
     */
    void transaction(Lease lease, Work work) throws SQLException, IOException {
        try {
            lease.transaction(work);
        } catch (CkptException.LeaseEnded ended) {
            String call = "SELECT ckpt.lease_acquire(?, ?, ?::interval, timeout => ?::interval)";
            try (Session session = new Session(dataSource, ttl)) {
                if (session.transaction(db -> Sql.value(db, call, key, holder, ttl, ttl)) == null) {
                    lease.transaction(db -> {});
                }
            }
            throw ended;
        }
    }
}
