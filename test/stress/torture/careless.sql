-- Guards on the tables that the workers load, and the mistakes that nothing else stops.

-- No unique index: only the claim and the guard keep a file from landing twice.
CREATE TABLE files (item text NOT NULL);
CALL ckpt.table_guard('files', 'files');

-- It loads the file whatever the claim says.
CREATE PROCEDURE load_file(item text) LANGUAGE sql AS $$
    SELECT ckpt.item_claim('files', item, timeout => '1 s');
    INSERT INTO files VALUES (item);
$$;

-- Gives one key a partition of a table, which only progress on that very key can change.
CREATE PROCEDURE add_guarded_partition(parent text, value text, key text) LANGUAGE plpgsql AS $$
DECLARE
    partition text := quote_ident(parent || '_' || value);
BEGIN
    EXECUTE format('CREATE TABLE %s PARTITION OF %I FOR VALUES IN (%L)', partition, parent, value);
    CALL ckpt.table_guard(partition::regclass, key);
END $$;

CREATE PROCEDURE move_position(kind text, key text, token numeric, reached bigint, version bigint, batch jsonb)
LANGUAGE plpgsql AS $$
BEGIN
    CASE kind
    WHEN 'batch' THEN
        PERFORM ckpt.batch_commit(batch);
    WHEN 'cursor' THEN
        PERFORM ckpt.cursor_advance(key, reached, reached + 1, token, timeout => '1 s');
    WHEN 'bookmark' THEN
        CALL ckpt.bookmark_put(key, 'torture', 1, jsonb_build_object('row', reached + 1), token, version);
    END CASE;
END $$;

-- Writes the row after a position, and does not move the stream's position with it.
CREATE PROCEDURE copy_carelessly(mistake text, kind text, stream integer, key text, token numeric, reached bigint,
                                 version bigint, batch jsonb) LANGUAGE plpgsql AS $$
BEGIN
    CASE mistake
    WHEN 'forgotten_call' THEN
        NULL;
    WHEN 'only_a_check' THEN
        PERFORM ckpt.fence_check(key, token);
    WHEN 'mistyped_key' THEN
        CALL move_position(kind, key, token, reached, version, batch);
    WHEN 'undone_call' THEN
        BEGIN
            CALL move_position(kind, key, token, reached, version, batch);
            RAISE division_by_zero;
        EXCEPTION WHEN division_by_zero THEN
        END;
    WHEN 'blind_retry' THEN
        BEGIN
            CALL move_position(kind, key, token, reached, -1, batch);
        EXCEPTION WHEN SQLSTATE 'KP002' OR SQLSTATE 'KP003' THEN
        END;
    END CASE;
    INSERT INTO sink (stream, n, token, value) VALUES (stream, reached + 1, token, source_value(stream, reached + 1));
END $$;
