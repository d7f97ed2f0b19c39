package ckpt.kafka;

/** Adds a record's name to a writer's error, which keeps its class. */
final class Note extends Exception {
    private static final long serialVersionUID = 1;

    Note(String message) {
        super(message, null, false, false);
    }
}
