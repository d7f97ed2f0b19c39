package ckpt.internal;

/** The fields of a server's error for which java.sql has no getter. */
public final class ServerErrors {
    private ServerErrors() {}

    /** The server sends ckpt's key as the constraint's name. */
    public static String key(Throwable error) {
        return field(error, "getConstraint");
    }

    /** The server's function that raised it. */
    public static String routine(Throwable error) {
        return field(error, "getRoutine");
    }

    private static String field(Throwable error, String getter) {
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            try {
                Object fields = cause.getClass().getMethod("getServerErrorMessage").invoke(cause);
                return fields == null
                        ? null
                        : (String) fields.getClass().getMethod(getter).invoke(fields);
            } catch (ReflectiveOperationException notTheDriversOwn) {
                continue;
            }
        }
        return null;
    }
}
