package ckpt.kafka;

import ckpt.internal.ServerErrors;

import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Whose fault a writer's error is. */
final class Faults {
    // By name, since the library depends on no parser.
    private static final Set<String> BAD_VALUES =
            Set.of(
                    "java.lang.IllegalArgumentException",
                    "java.time.DateTimeException",
                    "java.nio.charset.CharacterCodingException",
                    "java.io.CharConversionException",
                    "com.fasterxml.jackson.core.JsonProcessingException",
                    "tools.jackson.core.JacksonException");

    private Faults() {}

    /** A missing right, table or partition, or a used-up sequence. */
    static boolean isOfSetup(SQLException error) {
        String state = String.valueOf(error.getSQLState());
        return state.startsWith("42")
                || state.equals("2200H")
                || "ExecFindPartition".equals(ServerErrors.routine(error));
    }

    /**
     * The SQLSTATE of an error that says that a record is bad, or else null. An outage stays one,
     * whatever it is wrapped in.
     */
    static String badState(Throwable error) {
        String found = null;
        List<Throwable> seen = new ArrayList<>();
        for (Throwable cause = error;
                cause != null && !seen.contains(cause);
                cause = cause.getCause()) {
            seen.add(cause);
            if (cause instanceof SQLException refusal) {
                found = String.valueOf(refusal.getSQLState());
                if (!found.matches("2[23][0-9A-Z]{3}") || isOfSetup(refusal)) {
                    return null;
                }
            } else if (isBadValue(cause.getClass())) {
                found = found == null ? "22000" : found;
            } else if (cause instanceof IOException) {
                return null;
            }
        }
        return found;
    }

    private static boolean isBadValue(Class<?> type) {
        return type != null
                && (BAD_VALUES.contains(type.getName()) || isBadValue(type.getSuperclass()));
    }
}
