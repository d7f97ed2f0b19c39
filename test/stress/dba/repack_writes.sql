-- The writes that test/t/repack.pl makes beside pg_repack, and the comparisons of a table before and after them.

CREATE VIEW private_tables AS
    SELECT oid::regclass AS name FROM pg_class WHERE relnamespace = 'ckpt'::regnamespace AND relkind = 'r';

-- What any catalog call does to which table. The writes beside pg_repack have to do all of it.
CREATE VIEW rows_written AS
    SELECT name, operation, n
    FROM private_tables, LATERAL (VALUES ('insert', pg_stat_get_xact_tuples_inserted(name)),
                                         ('update', pg_stat_get_xact_tuples_updated(name)),
                                         ('delete', pg_stat_get_xact_tuples_deleted(name))) AS counts (operation, n);
BEGIN;
CREATE TEMP TABLE written_before AS TABLE rows_written;
SELECT count(attempt(statement)) FROM catalog_calls;
CREATE TABLE possible_writes AS SELECT name, operation FROM (TABLE rows_written EXCEPT TABLE written_before) AS grown;
COMMIT;

CREATE FUNCTION other_step(bookmark jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE RETURN bookmark;

CREATE PROCEDURE prepare_team(team text) LANGUAGE plpgsql AS $$
BEGIN
    CALL fill_every_table(team);
    CALL ckpt.grant_access('pg_monitor', 'read', team || '/');
    CALL ckpt.grant_access('pg_monitor', 'read', team || '/x');
    CALL ckpt.migration_register(team, 1, 'bookmark_step(jsonb)');
    PERFORM ckpt.source_check(team || '/late', 'first'), ckpt.status_report(team || '/late', source_end => 1);
    PERFORM ckpt.reject_put(team || '/late', 'line 1', '?', '22P02', 'first'), ckpt.item_claim(team || '/late', 'first');
    PERFORM ckpt.manifest_put(team || '/late', n::text, '{}', files => ARRAY[n::text]) FROM generate_series(1, 2) AS n;
END $$;

CREATE PROCEDURE churn(team text) LANGUAGE plpgsql AS $$
DECLARE
    main CONSTANT text := team || '/main';
    large CONSTANT jsonb := (SELECT jsonb_agg(md5(team || n)) FROM generate_series(1, 1000) AS n);
    statement text;
BEGIN
    -- pg_repack replays its log in order. These delete a primary key and insert it again, and the other way round.
    PERFORM ckpt.cut_ingest(main, record_key, NULL) FROM ckpt.cut_encode(barrier_cut(3));
    PERFORM ckpt.cut_put(main, barrier_cut(3)), ckpt.cut_put(main, barrier_cut(9));
    PERFORM ckpt.cut_ingest(main, record_key, NULL) FROM ckpt.cut_encode(barrier_cut(9));
    CALL ckpt.cursor_rewind(key_of(team), 2, 987654321);
    PERFORM ckpt.batch_commit(sink_batch(team, 3));
    -- Values that are stored out of line, and more rows than one bulk insert takes.
    CALL ckpt.bookmark_put(team || '/large', 'source', 2, large);
    PERFORM ckpt.chain_append(team || '/large', large), ckpt.manifest_put(team || '/large', long_id(team), large);
    PERFORM ckpt.item_claim(team || '/large', long_id(team));
    PERFORM ckpt.batch_commit(batch_of(team || '-large', 1, 0, 0, string_agg(format('%s/1=%s', n, repeat('x', 50 * n)), ' ')))
    FROM generate_series(1, 200) AS n;
    CALL ckpt.migration_register(team, 1, 'other_step(jsonb)');
    COMMIT;

    -- Every call, each in a transaction of its own. One that an earlier one has fenced out or overtaken is refused.
    FOR statement IN SELECT c.statement FROM catalog_calls AS c WHERE writes LOOP
        BEGIN
            EXECUTE regexp_replace(statement, $re$(?<=['"])a(?=['/])$re$, team, 'g');
        EXCEPTION WHEN SQLSTATE 'KP000' THEN
        END;
        COMMIT;
    END LOOP;

    -- Updates of rows that neither prune nor a drop has removed by now.
    CALL ckpt.source_reset(team || '/late', 'second', keep_position => true);
    PERFORM ckpt.manifest_expire(team || '/late', '0');
    PERFORM ckpt.status_report(team || '/late', source_end => 2);
    PERFORM ckpt.reject_put(team || '/late', 'line 1', '?', '22P02', 'second'), ckpt.item_claim(team || '/late', 'second');

    -- Writes that are rolled back must not reach the copy.
    PERFORM attempt(format('CALL prepare_team(%L)', team || '-undone'));
END $$;

CREATE FUNCTION rows_of(name regclass) RETURNS TABLE (primary_key text, content text) LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY EXECUTE format('SELECT ROW%s::text, t::text FROM %s AS t',
        (SELECT substring(pg_get_constraintdef(oid) FROM '\(.*\)') FROM pg_constraint
         WHERE conrelid = name AND contype = 'p'), name);
END $$;

CREATE TABLE noted_rows (primary_key text, content text);

CREATE PROCEDURE note_rows(name regclass) LANGUAGE sql AS $$
    DELETE FROM noted_rows;
    INSERT INTO noted_rows SELECT * FROM rows_of(name);
$$;

CREATE FUNCTION changes_since_noted(name regclass) RETURNS TABLE (operation text, primary_key text) LANGUAGE sql AS $$
    SELECT CASE WHEN noted.content IS NULL THEN 'insert' WHEN found.content IS NULL THEN 'delete' ELSE 'update' END,
           primary_key
    FROM noted_rows AS noted FULL JOIN rows_of(name) AS found USING (primary_key)
    WHERE noted.content IS DISTINCT FROM found.content
$$;
