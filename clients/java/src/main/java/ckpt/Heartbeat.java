package ckpt;

import static ckpt.internal.Backoff.LOG;

import ckpt.internal.Backoff;
import ckpt.internal.Session;

import java.lang.System.Logger.Level;
import java.math.BigInteger;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

import javax.sql.DataSource;

/** Renews a lease from a thread. A missed beat risks a takeover, never the data. */
final class Heartbeat {
    private final CountDownLatch stopped = new CountDownLatch(1);

    static Heartbeat start(
            DataSource dataSource,
            String key,
            BigInteger token,
            Duration ttl,
            Consumer<SQLException> onLost) {
        Heartbeat heartbeat = new Heartbeat();
        Thread thread =
                new Thread(
                        () -> heartbeat.beat(dataSource, key, token, ttl, onLost),
                        "ckpt lease " + key);
        thread.setDaemon(true);
        thread.start();
        return heartbeat;
    }

    void stop() {
        stopped.countDown();
    }

    private void beat(
            DataSource dataSource,
            String key,
            BigInteger token,
            Duration ttl,
            Consumer<SQLException> onLost) {
        while (waited(ttl.dividedBy(3))) {
            try (Session session = new Session(dataSource, ttl)) {
                session.renew(key, token);
            } catch (SQLException error) {
                if (stopped.getCount() == 0) {
                    return;
                }
                LOG.log(
                        Level.WARNING,
                        "heartbeat failed with " + error.getSQLState() + ": " + error.getMessage());
                if (!Backoff.isRetryable(error)) {
                    onLost.accept(error);
                    return;
                }
            }
        }
    }

    private boolean waited(Duration span) {
        try {
            return !stopped.await(span.toNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException interrupted) {
            return false;
        }
    }
}
