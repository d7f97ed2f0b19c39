-- The loader under test. Functions keep their plans without named statements, which a pooler would lose.

DO $$
DECLARE
    source streams;
BEGIN
    FOR source IN TABLE streams LOOP
        CALL add_guarded_partition('sink', source.stream::text, source.key);
    END LOOP;
END $$;

CREATE FUNCTION take_over(stream integer, key text, holder text, seconds float8, force boolean, token numeric)
RETURNS numeric LANGUAGE plpgsql AS $$
BEGIN
    IF token IS NULL THEN
        token := submit('{}', jsonb_build_array(jsonb_build_object(
            'call', 'lease_acquire', 'key', key, 'holder', holder, 'ttl', seconds, 'force', force))) ->> 0;
    ELSE
        PERFORM submit('{}', jsonb_build_array(jsonb_build_object('call', 'fence_check', 'key', key, 'token', token)));
    END IF;
    INSERT INTO takeovers (stream, token) SELECT stream, token WHERE token IS NOT NULL;
    RETURN token;
END $$;

CREATE PROCEDURE renew_or_release(key text, token numeric, seconds float8) LANGUAGE plpgsql AS $$
BEGIN
    IF seconds IS NULL THEN
        PERFORM submit('{}', jsonb_build_array(jsonb_build_object('call', 'lease_release', 'key', key, 'token', token)));
    ELSE
        PERFORM ckpt.lease_renew(key, token, seconds * interval '1 s');
    END IF;
END $$;

CREATE FUNCTION read_position(kind text, key text, OUT reached bigint, OUT version numeric)
LANGUAGE plpgsql AS $$
BEGIN
    IF kind = 'bookmark' THEN
        SELECT data -> 'row', revision INTO reached, version FROM ckpt.bookmark_get(key, 'torture', 1);
    ELSE
        SELECT checkpoint_id, fencing_token INTO reached, version FROM ckpt.cursor_get(key);
    END IF;
    IF NOT FOUND THEN
        reached := 0;
        version := 0;
    END IF;
END $$;

CREATE PROCEDURE copy_rows(kind text, stream integer, key text, token numeric, reached bigint, version numeric,
                           next_values text[], batch jsonb) LANGUAGE plpgsql AS $$
DECLARE
    last bigint := reached + cardinality(next_values);
    landed bigint[];
BEGIN
    IF kind = 'batch' THEN
        WITH inserted AS (
            INSERT INTO sink (stream, n, token, value)
            SELECT stream, checkpoint_id, token, convert_from(payload, 'UTF8') FROM ckpt.batch_commit(batch)
            RETURNING n)
        SELECT array_agg(n ORDER BY n) INTO landed FROM inserted;
        IF landed IS NOT NULL THEN
            INSERT INTO batches VALUES (stream);
            ASSERT landed = ARRAY(SELECT checkpoint_id::bigint FROM ckpt.commit_range(key, landed[1], 1e18));
        END IF;
    ELSE
        IF kind = 'cursor' THEN
            PERFORM ckpt.cursor_advance(key, reached, last, token, ckpt.fingerprint_agg(value), '1 s')
            FROM unnest(next_values) AS value;
        ELSE
            CALL ckpt.bookmark_put(key, 'torture', 1, jsonb_build_object('row', last), token, version::bigint);
        END IF;
        INSERT INTO sink (stream, n, token, value)
        SELECT stream, reached + ordinality, token, value FROM unnest(next_values) WITH ORDINALITY AS value;
        CALL ingest_rows(kind, stream, key, reached, last);
    END IF;
    INSERT INTO journal (key, facts) VALUES (key, jsonb_build_object('call', 'copy', 'token', token));
END $$;

CALL start_ingesting();

CREATE FUNCTION chain_row() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    chain text := (SELECT key FROM streams WHERE stream = NEW.stream);
    appended record := ckpt.chain_append(chain, jsonb_build_object('row', NEW.n), fencing_token => NEW.token);
BEGIN
    ASSERT appended.head = (SELECT head FROM ckpt.chain_last(chain));
    IF appended.seq > 0 THEN
        ASSERT ARRAY[appended.prev_head, appended.head]
             = ARRAY(SELECT head FROM ckpt.chain_range(chain, appended.seq - 1, appended.seq));
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER chain_row AFTER INSERT ON sink FOR EACH ROW WHEN (NEW.n % 16 = 0) EXECUTE FUNCTION chain_row();
