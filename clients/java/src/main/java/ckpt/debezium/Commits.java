package ckpt.debezium;

import ckpt.Lease;
import ckpt.Work;

import java.io.IOException;
import java.sql.SQLException;

/**
 * The commits of one run of an engine. They wait out a pause or an outage of the sink, because a
 * new engine would have to start its snapshot again.
 */
final class Commits {
    private final EngineLease terms;
    private final Lease lease;
    private Bookmarks.Stored stored;
    private boolean repeated;
    private boolean overtaken;
    private volatile boolean failed;
    private Thread waiting;
    private boolean abandoned;

    Commits(EngineLease terms, Lease lease) {
        this.terms = terms;
        this.lease = lease;
    }

    /** The bookmark that the next commit is to follow. */
    Bookmarks.Stored read() throws SQLException, IOException {
        lease.transaction(db -> stored = Bookmarks.get(db, lease.key()));
        return stored;
    }

    long revision() {
        return stored.revision();
    }

    /** Whether a commit has met an error that no retry cured. */
    boolean hasFailed() {
        return failed;
    }

    /** Commits the work with the offset, which may be null. */
    void commit(String offset, Work work) throws SQLException, IOException, InterruptedException {
        repeated = false;
        try {
            lease.retry(() -> attempt(offset, work));
        } catch (SQLException error) {
            failed = true;
            throw error;
        } finally {
            setWaiting(null);
        }
        if (overtaken) {
            throw new SQLException("the bookmark is no longer where the engine is", "KP002");
        }
    }

    private void attempt(String offset, Work work)
            throws SQLException, IOException, InterruptedException {
        setWaiting(null);
        try {
            if (repeated) {
                // A COMMIT may have landed without a reply, or a recovery may have undone some.
                Bookmarks.Stored found = Bookmarks.of(lease.bookmark(Bookmarks.OWNER, 1));
                if (found.revision() > stored.revision() && found.has(offset)) {
                    stored = found;
                    return;
                }
                overtaken = found.revision() != stored.revision() || !found.has(stored.offset());
                if (overtaken) {
                    return;
                }
            }
            repeated = true;
            Bookmarks.Stored[] next = new Bookmarks.Stored[1];
            terms.transaction(
                    lease,
                    db -> {
                        next[0] = Bookmarks.put(db, lease.key(), lease.token(), offset, revision());
                        work.run(db);
                    });
            stored = next[0];
        } catch (SQLException error) {
            setWaiting(Thread.currentThread());
            throw error;
        }
    }

    /** Ends a wait between two attempts, now or later, but never an attempt. */
    synchronized void abandon() {
        abandoned = true;
        setWaiting(waiting);
    }

    private synchronized void setWaiting(Thread thread) {
        waiting = thread;
        if (abandoned && thread != null) {
            thread.interrupt();
        }
    }
}
