-- A repair does what it was asked to, or raises.
\i test/lib/helpers.sql
\i test/lib/batches.sql
\i test/lib/terse.sql

SELECT outcomes(VARIADIC ARRAY(SELECT 'CALL ckpt.' || call FROM unnest(ARRAY[
    $$cursor_rewind('typo', 0)$$, $$cursor_rewind('typo', 0, 7)$$, $$fence_reset('typo', NULL)$$, $$fence_reset('typo', 7)$$,
    $$bookmark_rewind('typo', 1, 7)$$, $$key_resume('typo')$$, $$prefix_pause('typo')$$, $$prefix_resume('typo')$$]) AS call));
SELECT count(*) FROM ckpt.key_data;

-- cursor_rewind needs a key whose position is a cursor, or that has none.
SELECT ckpt.cursor_advance('cursor', 0, 150, 1), ckpt.item_claim('items', 'a'), ckpt.item_claim('items', 'b'),
       ckpt.watermark_advance('marks', NULL, '50', 1), ckpt.watermark_advance('marks', '50', '60', 1),
       ckpt.bookmark_put_returning('pages', 'api', 1, '"p1"'), ckpt.bookmark_put_returning('kafka', 'ckpt.kafka', 1, '1'),
       ckpt.bookmark_put_returning('cursor', 'notes', 1, '1', 1);
SELECT report_of(format('CALL ckpt.cursor_rewind(%L, 0)', key)) FROM unnest('{items,marks,pages,kafka}'::text[]) AS key;

-- A new source must not inherit the old one's position.
SELECT count(ckpt.source_check(key, 'old', CASE WHEN key IN ('cursor', 'marks') THEN 1 END)) FROM ckpt.status;
CALL ckpt.source_reset('cursor', 'old');
CALL ckpt.source_reset('kafka', 'new');
\set VERBOSITY default
CALL ckpt.source_reset('cursor', 'new');
\set VERBOSITY sqlstate
CALL ckpt.source_reset('cursor', NULL);
CALL ckpt.source_reset('items', 'new');
CALL ckpt.source_reset('marks', 'new');
CALL ckpt.source_reset('pages', 'new');
BEGIN; CALL ckpt.source_reset('cursor', 'new'); SELECT ckpt.cursor_advance('cursor', 150, 151, 9); COMMIT;
BEGIN; CALL ckpt.source_reset('cursor', 'new'); CALL ckpt.cursor_rewind('cursor', 150); COMMIT;
BEGIN; CALL ckpt.source_reset('items', 'new'); CALL ckpt.item_forget('items', 'a'); COMMIT;
BEGIN; CALL ckpt.source_reset('marks', 'new'); CALL ckpt.bookmark_rewind('marks', 2); COMMIT;
SELECT string_agg(key, ' ') FROM ckpt.status WHERE source = 'new';

BEGIN; CALL ckpt.cursor_rewind('cursor', 20); CALL ckpt.source_reset('cursor', 'new'); COMMIT;
BEGIN; CALL ckpt.source_reset('items', 'new'); CALL ckpt.item_forget('items', 'a'); CALL ckpt.item_forget('items', 'b'); COMMIT;
BEGIN; CALL ckpt.source_reset('marks', 'new'); CALL ckpt.bookmark_rewind('marks', 1); COMMIT;
CALL ckpt.source_reset('pages', 'new', keep_position => true);
SELECT count(*) = count(*) FILTER (WHERE source = 'new') FROM ckpt.status;

-- What a rewind or a drop forgot never looks skipped, so its files are never cleaned up.
SELECT count(*) FROM ckpt.batch_commit(batch_of('s', 1, 0, 0, '2/1'));
SELECT count(*) FROM ckpt.batch_commit(batch_of('s', 1, 2, 1, '3/1 4/1'));
CALL ckpt.cursor_rewind(key_of('s'), 2, 1);
SELECT count(*) FROM ckpt.batch_commit(batch_of('s', 1, 2, 1, '4/1 6/1'));
SELECT string_agg(ckpt.commit_outcome(key_of('s'), id), ' ') FROM generate_series(1, 7) AS id;
SELECT count(*) FROM ckpt.batch_abort(abort_of('s', 1, 3));
CALL ckpt.key_drop(key_of('s'));
CALL ckpt.key_resume(key_of('s'));
SELECT count(*) FROM ckpt.batch_commit(batch_of('s', 2, 0, 0, '8/1'));
SELECT string_agg(ckpt.commit_outcome(key_of('s'), id), ' ') FROM generate_series(1, 8) AS id;

-- Another canonical_version is another key, on which the sink would load everything again.
SELECT jsonb_set(batch_of('s', 1, 0, 0, '1/1'), '{namespace}', namespace_of('s', 5)) AS upgraded \gset
SELECT count(*) FROM ckpt.batch_commit(:'upgraded');
SELECT count(*) FROM ckpt.batch_commit(jsonb_set(:'upgraded', '{namespace,sink_id}', '"other"'));
CALL ckpt.key_drop(key_of('s'));
SELECT count(*) FROM ckpt.batch_commit(:'upgraded');

-- prune_all commits as it goes, and inside a transaction leaves that to the caller.
SELECT count(ckpt.item_claim('brief', n::text, ttl => '1 us')) FROM generate_series(1, 20500) AS n;
BEGIN; CALL ckpt.prune_all('1 day'); SELECT count(*) FROM ckpt.items; ROLLBACK;
CREATE TABLE removers (id xid8);
CREATE FUNCTION note_remover() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO removers VALUES (pg_current_xact_id());
    -- A busy catalog: each removal brings two more items that expire at once.
    PERFORM ckpt.item_claim('busy', OLD.handle || suffix, ttl => '1 us') FROM unnest('{a,b}'::text[]) AS suffix;
    RETURN NULL;
END $$;
CREATE TRIGGER note_remover AFTER DELETE ON ckpt.item_data FOR EACH ROW WHEN (OLD.key = 'busy' OR OLD.handle ~ '00$')
    EXECUTE FUNCTION note_remover();
CALL ckpt.prune_all('1 day');
SELECT count(DISTINCT id) FROM removers;
SELECT key, count(*) FROM ckpt.items GROUP BY key;
CALL ckpt.prune_all('-1 day');

-- A trigger that calls ckpt on the key that is being written.
CREATE FUNCTION again() RETURNS trigger LANGUAGE plpgsql
AS $$ BEGIN PERFORM ckpt.item_claim(replace(NEW.key, 'other', 'audit'), 'x'); RETURN NULL; END $$;
CREATE TRIGGER again AFTER INSERT ON ckpt.bookmark_data FOR EACH ROW EXECUTE FUNCTION again();
SELECT outcomes($$CALL ckpt.bookmark_put('own', 'me', 1, '1')$$, $$CALL ckpt.bookmark_put('other', 'me', 1, '1')$$);
