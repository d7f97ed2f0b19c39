package ckpt;

import ckpt.internal.ServerErrors;

import java.sql.SQLException;

/** The base of ckpt's errors. Each SQLSTATE that starts with KP has a subclass. */
public class CkptException extends SQLException {
    private static final long serialVersionUID = 1;

    private final String key;

    CkptException(String key, String message, String state, Throwable cause) {
        super(message, state, cause);
        this.key = key;
    }

    CkptException(SQLException error) {
        this(ServerErrors.key(error), error.getMessage(), error.getSQLState(), error);
    }

    /** The key that the error is about, or null. */
    public String key() {
        return key;
    }

    /** The subclass for this error's SQLSTATE, or the error itself where ckpt has none. */
    public static SQLException from(SQLException error) {
        if (error instanceof CkptException) {
            return error;
        }
        return switch (String.valueOf(error.getSQLState())) {
            case "KP001" -> new Fenced(error);
            case "KP002" -> new PositionMoved(error);
            case "KP003" -> new AlreadyCommitted(error);
            case "KP004" -> new OtherContent(error);
            case "KP005" -> new IncompatibleBookmark(error);
            case "KP006" -> new TimedOut(error);
            case "KP007" -> new OtherSource(error);
            case "KP008" -> new Paused(error);
            case "KP009" -> new LeaseEnded(error);
            case "KP010" -> new NoProgress(error);
            default -> error;
        };
    }

    /** KP001: another worker has the key, or an operator has voided the token. */
    public static final class Fenced extends CkptException {
        private static final long serialVersionUID = 1;

        Fenced(SQLException error) {
            super(error);
        }
    }

    /** KP002: the stored position is not the one that the write expected. */
    public static final class PositionMoved extends CkptException {
        private static final long serialVersionUID = 1;

        PositionMoved(SQLException error) {
            super(error);
        }
    }

    /** KP003: this same move has been made already. */
    public static final class AlreadyCommitted extends CkptException {
        private static final long serialVersionUID = 1;

        AlreadyCommitted(SQLException error) {
            super(error);
        }
    }

    /** KP004: this same move has committed before, with another digest. */
    public static final class OtherContent extends CkptException {
        private static final long serialVersionUID = 1;

        OtherContent(SQLException error) {
            super(error);
        }
    }

    /** KP005: a newer release or another owner wrote the key's bookmark. */
    public static final class IncompatibleBookmark extends CkptException {
        private static final long serialVersionUID = 1;

        IncompatibleBookmark(SQLException error) {
            super(error);
        }
    }

    /** KP006: another transaction held the key for too long. */
    public static final class TimedOut extends CkptException {
        private static final long serialVersionUID = 1;

        TimedOut(SQLException error) {
            super(error);
        }
    }

    /** KP007: the key's positions belong to another topic, server, file or query. */
    public static final class OtherSource extends CkptException {
        private static final long serialVersionUID = 1;

        OtherSource(SQLException error) {
            super(error);
        }
    }

    /** KP008: an operator has paused or dropped the key. */
    public static final class Paused extends CkptException {
        private static final long serialVersionUID = 1;

        Paused(SQLException error) {
            super(error);
        }
    }

    /** KP009: the server has recovered or was restored since the lease was issued. */
    public static final class LeaseEnded extends CkptException {
        private static final long serialVersionUID = 1;

        LeaseEnded(SQLException error) {
            super(error);
        }
    }

    /** KP010: the transaction wrote to a guarded table, and moved no position that it covers. */
    public static final class NoProgress extends CkptException {
        private static final long serialVersionUID = 1;

        NoProgress(SQLException error) {
            super(error);
        }
    }

    /** The database lacks the extension. */
    public static final class NotInstalled extends CkptException {
        private static final long serialVersionUID = 1;

        public NotInstalled(String message) {
            super(null, message, "55000", null);
        }
    }

    /** The source cannot go on from the stored position. The message names the repair. */
    public static final class PositionLost extends CkptException {
        private static final long serialVersionUID = 1;

        public PositionLost(String key, String message) {
            super(key, message, "55000", null);
        }
    }
}
