CREATE SEQUENCE laps MINVALUE 0;

-- Twenty catalog calls a lap, each lap in its own transaction on one of 1,000 keys. One of the calls is refused.

CREATE PROCEDURE catalog_calls(lap_count integer, batch jsonb, cut jsonb) LANGUAGE plpgsql AS $$
DECLARE
    lap bigint;
    key text;
    token numeric;
    step bigint;
    revision bigint;
    attempt jsonb;
BEGIN
    FOR n IN 1 .. lap_count LOOP
        lap := nextval('laps');
        key := 'key-' || lap % 1000;
        step := lap / 1000;
        token := ckpt.lease_acquire(key, 'worker', '1 min');
        PERFORM ckpt.lease_renew(key, token, '1 min');
        PERFORM ckpt.fence_check(key, token);
        PERFORM ckpt.cursor_get(key);
        PERFORM ckpt.cursor_advance(key, step, step + 1, token);
        PERFORM ckpt.commit_outcome(key, step + 1);
        BEGIN
            PERFORM ckpt.cursor_advance(key, step, step + 1, token);
            RAISE 'a retry was not refused';
        EXCEPTION WHEN SQLSTATE 'KP003' THEN
        END;
        CALL ckpt.bookmark_put(key, 'owner', 1, to_jsonb(lap), token);
        PERFORM ckpt.bookmark_get(key, 'owner', 1);
        revision := ckpt.bookmark_put_returning(key, 'owner', 1, to_jsonb(-lap), token);
        PERFORM ckpt.bookmark_list(key || '/');
        CALL ckpt.bookmark_delete(key, token, revision);
        PERFORM ckpt.chain_append(key, to_jsonb(lap), fencing_token => token);
        PERFORM ckpt.chain_seal(key, 'secret');
        PERFORM ckpt.cut_put(key, cut);
        PERFORM ckpt.cut_latest(key, cut ->> 'group');
        PERFORM ckpt.lease_release(key, token);
        attempt := jsonb_build_object('epoch', step + 1, 'checkpoint_id', step + 1);
        batch := jsonb_set(jsonb_set(batch, '{namespace, sink_id}', to_jsonb(key)), '{entries, 0, attempt}', attempt)
                 || jsonb_build_object('target', attempt, 'expected_predecessor', jsonb_build_object(
                        'checkpoint_id', step, 'fencing_token', CASE WHEN step > 0 THEN batch -> 'fencing_token' ELSE '0' END));
        PERFORM ckpt.batch_commit(batch);
        PERFORM ckpt.batch_commit(batch);
        PERFORM ckpt.has_access(key, 'write');
        COMMIT;
    END LOOP;
END $$;
