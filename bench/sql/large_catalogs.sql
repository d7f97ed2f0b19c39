-- Fills a catalog through the public calls. Frequent commits let the versions of a key's row be pruned.

CREATE PROCEDURE fill_ledger(namespace text, batch_count integer) LANGUAGE plpgsql AS $$
BEGIN
    FOR id IN 1 .. batch_count LOOP
        PERFORM ckpt.batch_commit(format(
            '{"namespace": %s, "fencing_token": 7, "target": {"epoch": %2$s, "checkpoint_id": %2$s}, '
            '"expected_predecessor": {"checkpoint_id": %3$s, "fencing_token": %4$s}, '
            '"entries": [{"attempt": {"epoch": %2$s, "checkpoint_id": %2$s}, "participant_id": 1}]}',
            namespace, id, id - 1, CASE WHEN id > 1 THEN 7 ELSE 0 END)::jsonb);
        IF id % 10 = 0 THEN
            COMMIT;
        END IF;
    END LOOP;
END $$;

-- Visits the keys PREFIX0 and up in a scattered order, from the given step on.
CREATE PROCEDURE put_bookmarks(prefix text, key_count integer, first_step bigint, step_count integer,
                               per_commit integer DEFAULT 1) LANGUAGE plpgsql AS $$
DECLARE
    revision bigint;
BEGIN
    FOR n IN 1 .. step_count LOOP
        revision := ckpt.bookmark_put_returning(prefix || (first_step + n) * 7919 % key_count, 'postgres-cdc', 2,
                                                '{"slot": "orders", "lsn": "0/16B3748"}', 7);
        IF n % per_commit = 0 THEN
            COMMIT;
        END IF;
    END LOOP;
END $$;

CREATE PROCEDURE fill_chain(entry_count integer) LANGUAGE plpgsql AS $$
BEGIN
    FOR start IN 1 .. entry_count BY 20 LOOP
        PERFORM ckpt.chain_append('archive', jsonb_build_object(
            'segment', n, 'uri', 's3://archive/orders/' || n || '.log', 'sha256', repeat(md5(n::text), 2)))
        FROM generate_series(start, start + 19) AS n;
        COMMIT;
    END LOOP;
END $$;

CREATE PROCEDURE prune_all(per_call integer, INOUT total bigint DEFAULT 0) LANGUAGE plpgsql AS $$
DECLARE
    removed bigint;
BEGIN
    LOOP
        removed := ckpt.prune('0', keep_last => 1, max_rows => per_call);
        COMMIT;
        EXIT WHEN removed = 0;
        total := total + removed;
    END LOOP;
END $$;

CREATE PROCEDURE advance_in_turn(keys text[], from_id bigint, to_id bigint) LANGUAGE plpgsql AS $$
DECLARE
    key text;
    nothing text;
BEGIN
    FOR id IN from_id .. to_id - 1 LOOP
        FOREACH key IN ARRAY keys LOOP
            nothing := ckpt.cursor_advance(key, id, id + 1, 7);
        END LOOP;
    END LOOP;
END $$;

-- Ids of 32 characters: each above the last, as files that are named by time, or in no order, as UUIDs.
CREATE FUNCTION item_id(n bigint, rising boolean) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN rising THEN 'orders/part-' || (100000000000 + n)::text || '.parquet' ELSE md5(n::text) END;

-- Making an id is no part of a claim's time, so the ids of a turn are put here beforehand.
CREATE UNLOGGED TABLE staged_items (id text);

CREATE PROCEDURE claim_staged() LANGUAGE plpgsql AS $$
DECLARE
    items text[] := ARRAY(SELECT id FROM staged_items ORDER BY ctid);
    item text;
    claimed boolean;
BEGIN
    FOREACH item IN ARRAY items LOOP
        claimed := ckpt.item_claim('files', item);
        ASSERT claimed;
        COMMIT;
    END LOOP;
END $$;
