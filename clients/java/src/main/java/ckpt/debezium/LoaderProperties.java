package ckpt.debezium;

import static java.util.Map.entry;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/** What a DebeziumLoader adds to the user's properties, and what it refuses in them. */
final class LoaderProperties {
    private static final String BEAT = "ckpt.heartbeat";

    // The source sends nothing for changes to tables that are not published, so it takes a
    // transaction that it does send to move the slot past them.
    private static final String EMIT_BEAT =
            """
            SELECT set_config('synchronous_commit', 'local', true),
                pg_logical_emit_message(true, '%s', '') WHERE NOT pg_is_in_recovery()
            """
                    .formatted(BEAT);

    private static final Map<String, String> DEFAULTS =
            Map.ofEntries(
                    entry("connector.class", Settings.POSTGRES),
                    entry("plugin.name", "pgoutput"),
                    entry("offset.flush.interval.ms", "1000"),
                    // Heartbeats let the slot pass the changes that the connector leaves out.
                    entry("heartbeat.interval.ms", "10000"),
                    entry("heartbeat.action.query", EMIT_BEAT),
                    // Debezium's own default leaves out TRUNCATE.
                    entry("skipped.operations", "none"),
                    // A new slot waits for the source's open transactions, in two tries of 90
                    // seconds.
                    entry("internal.task.management.timeout.ms", "300000"));

    // The loader restarts the engine itself, and checks the source each time.
    private static final Map<String, String> FORCED =
            Map.ofEntries(
                    entry("offset.storage", ResumeStore.class.getName()),
                    entry("errors.max.retries", "0"),
                    entry("slot.max.retries", "1"),
                    entry("slot.retry.delay.ms", "100"),
                    entry("offset.mismatch.strategy", "no_validation"));

    // Any other value drops changes, or makes records that a replay does not repeat.
    private static final Map<String, List<String>> ALLOWED =
            Map.ofEntries(
                    entry("connector.class", List.of(Settings.POSTGRES)),
                    entry("plugin.name", List.of("pgoutput")),
                    entry("snapshot.mode", List.of("initial", "no_data")),
                    entry("lsn.flush.mode", List.of("connector", "manual")),
                    entry("slot.drop.on.stop", List.of("false")),
                    entry("event.processing.failure.handling.mode", List.of("fail")),
                    entry("provide.transaction.metadata", List.of("false")),
                    entry("notification.enabled.channels", List.of("", "log", "jmx")),
                    entry("signal.enabled.channels", List.of("source")),
                    entry("signal.data.collection", List.of("")));

    private LoaderProperties() {}

    static Settings of(Properties given) {
        Map<String, String> all = new HashMap<>(DEFAULTS);
        // stringPropertyNames omits values that are not strings, and forEach omits the defaults.
        given.stringPropertyNames().forEach(name -> all.put(name, given.getProperty(name)));
        given.forEach((name, value) -> all.put(name.toString(), value.toString()));
        all.putAll(FORCED);
        hideBeats(all);
        for (String name : ALLOWED.keySet()) {
            for (String value : all.containsKey(name) ? all.get(name).split(",") : new String[0]) {
                if (ALLOWED.get(name).stream().noneMatch(value.trim()::equalsIgnoreCase)) {
                    throw new IllegalArgumentException(
                            "exactly-once cannot hold with " + name + "=" + value);
                }
            }
        }
        return new Settings(all);
    }

    /** The connector takes one of the two lists. Each is regular expressions between commas. */
    private static void hideBeats(Map<String, String> all) {
        String beat = BEAT.replace(".", "[.]");
        String included = all.getOrDefault("message.prefix.include.list", "");
        if (included.isBlank()) {
            all.merge("message.prefix.exclude.list", beat, (own, ours) -> own + "," + ours);
            return;
        }
        List<String> narrowed = new ArrayList<>();
        for (String pattern : included.split("(?<!\\\\),")) {
            narrowed.add("(?!" + beat + "$)(?:" + pattern.trim() + ")");
        }
        all.put("message.prefix.include.list", String.join(",", narrowed));
    }
}
