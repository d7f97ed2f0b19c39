package ckpt.internal;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;

/** The name and the term of a lease. */
public final class Holders {
    public static final Duration DEFAULT_TTL = Duration.ofSeconds(30);

    private Holders() {}

    public static String unique() {
        String random = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt());
        return hostName() + " " + ProcessHandle.current().pid() + " " + random;
    }

    public static Duration checked(Duration ttl) {
        if (ttl.toMillis() < 1) {
            throw new IllegalArgumentException("ttl must be at least a millisecond, and is " + ttl);
        }
        return ttl;
    }

    private static String hostName() {
        try {
            return InetAddress.getLocalHost().getHostName();
        } catch (UnknownHostException unresolved) {
            return "localhost";
        }
    }
}
