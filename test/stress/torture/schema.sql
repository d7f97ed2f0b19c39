CREATE EXTENSION ckpt CASCADE;
CREATE EXTENSION amcheck;

CALL ckpt.kind_create('public.backup', '{"required": ["id"], "properties": {"id": {"pattern": "^[a-z0-9-]+$"}}}');

CREATE TABLE streams (stream integer PRIMARY KEY, kind text NOT NULL, key text NOT NULL);

-- Drawn after the check or the takeover, so it tells the order in which they held the key.
CREATE SEQUENCE arrivals;

-- No unique index: only the loader keeps a row from landing twice.
CREATE TABLE sink (
    stream  integer NOT NULL,
    backend integer NOT NULL DEFAULT pg_backend_pid(),
    n       bigint NOT NULL,
    arrival bigint NOT NULL DEFAULT nextval('arrivals'),
    token   numeric NOT NULL,
    value   text NOT NULL
) PARTITION BY LIST (stream);
CREATE TABLE sink_unguarded PARTITION OF sink DEFAULT;

CREATE TABLE takeovers (
    stream  integer NOT NULL,
    arrival bigint NOT NULL DEFAULT nextval('arrivals'),
    token   numeric NOT NULL
);

CREATE FUNCTION source_value(stream integer, n bigint) RETURNS text LANGUAGE sql
RETURN repeat(md5(stream::text || ':' || n::text), CASE WHEN n % 499 = 0 THEN 100 ELSE 1 END);

-- A row for each batch that was recorded, in its transaction.
CREATE TABLE batches (stream integer NOT NULL);

-- A later write covers up the loss of a worker's update, and prune that of an insert or a delete. A note is an insert,
-- an update and a delete in ckpt's tables that nothing writes over, so each loss can still be seen at the end.
CREATE TABLE notes (n integer NOT NULL);

CREATE FUNCTION note_cut(epoch integer) RETURNS jsonb LANGUAGE sql
RETURN jsonb_build_object('epoch', epoch) || '{"group": "g", "triggered_at": 1, "completed_at": 2,
                                               "status": "complete", "offsets": {"t": {"0": 1}}, "missing": []}';

CREATE PROCEDURE take_note() LANGUAGE plpgsql AS $$
DECLARE
    last integer;
BEGIN
    LOCK notes;
    last := (SELECT count(*) FROM notes);
    INSERT INTO notes VALUES (last + 1);
    PERFORM ckpt.cursor_advance('note/' || last + 1, 0, 1, 1);
    PERFORM ckpt.cut_put('note/' || last + 1, note_cut(epoch)) FROM generate_series(1, 2) AS epoch;
    -- Of two checkpoint sets the second stays, and the verification of its controller is withdrawn.
    PERFORM ckpt.set_register('sets/' || last + 1, checkpoint_set(n, stores => 1)) FROM generate_series(1, 2) AS n;
    PERFORM ckpt.restore_record('sets/' || last + 1, verification(2, member)) FROM generate_series(0, 1) AS member;
    PERFORM ckpt.restore_fail('sets/' || last + 1, '2/0', now());
    CALL ckpt.set_retire('sets/' || last + 1, 'set-1');
    IF last > 0 THEN
        PERFORM ckpt.fence_check('note/' || last, 2);
        PERFORM ckpt.cut_ingest('note/' || last, record_key, NULL) FROM ckpt.cut_encode(note_cut(1));
    END IF;
END $$;
