package ckpt.debezium;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;

import java.time.Duration;
import java.util.Map;

/** An engine's properties, and what they say about ckpt. */
record Settings(Map<String, String> all) {
    static final String OWN = "offset.storage.ckpt.";
    static final String POSTGRES = "io.debezium.connector.postgresql.PostgresConnector";

    String required(String name) {
        String value = all.getOrDefault(name, "");
        if (value.isBlank()) {
            throw new IllegalArgumentException("the engine's properties have no " + name);
        }
        return value;
    }

    Duration milliseconds(String name, Duration otherwise) {
        try {
            return all.containsKey(name)
                    ? Duration.ofMillis(Long.parseLong(all.get(name).trim()))
                    : otherwise;
        } catch (NumberFormatException error) {
            throw new IllegalArgumentException(
                    name + " must be a whole number, and is " + all.get(name));
        }
    }

    /** The ckpt key for the text by which Debezium asks for an offset. */
    String keyOf(String offsetKey) {
        return all.getOrDefault(OWN + "prefix", "debezium/") + offsetKey;
    }

    /** The key that has the engine's lease. Most connectors have no other offset than this one. */
    String engineKey() {
        ArrayNode offsetKey = JsonNodeFactory.instance.arrayNode().add(required("name"));
        offsetKey.addObject().put("server", required("topic.prefix"));
        return keyOf(offsetKey.toString());
    }
}
