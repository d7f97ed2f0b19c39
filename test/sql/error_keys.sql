-- Every KP error about a key has that key, whole and unquoted, in its field constraint_name.
\i test/lib/teams.sql
\i test/lib/terse.sql
CALL fill_every_table('a');
CALL ckpt.bookmark_put('a/old', 'source', 1, '{}');

CREATE FUNCTION error_key(statement text, OUT state text, OUT key text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE statement;
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS state = RETURNED_SQLSTATE, key = CONSTRAINT_NAME;
END $$;

SELECT state, replace(key, key_of('a'), 'the batch key'), substring(statement FROM 'ckpt\.(\w+)')
FROM unnest(ARRAY[
    $$SELECT ckpt.fence_check('a/main', 1)$$,
    $$SELECT ckpt.lease_renew('a/leased', 987654321, '1 min')$$,
    $$SELECT ckpt.lease_acquire('a/leased', 'w', '1 min', timeout => '0')$$,
    $$SELECT ckpt.cursor_advance('a/main', 1, 2, 987654321)$$,
    $$SELECT ckpt.cursor_advance('a/main', 0, 18446744073709551614, 987654321)$$,
    $$SELECT ckpt.cursor_advance('a/main', 0, 18446744073709551614, 987654321, '\x02')$$,
    $$SELECT ckpt.batch_commit(sink_batch('a', 9))$$,
    $$SELECT ckpt.batch_commit(sink_batch('a', 3), false)$$,
    $$SELECT ckpt.batch_commit(batch_of('a', 987654321, 2, 987654321, '3/1=part 3/2 4/1'), false)$$,
    $$SELECT ckpt.batch_commit(batch_of('a', 987654321, 2, 987654321, '3/1=other'))$$,
    $$SELECT ckpt.batch_commit(batch_of('a', 987654321, 3, 987654321, '100/1'))$$,
    $$SELECT ckpt.batch_abort(sink_abort('a', 3))$$,
    $$SELECT ckpt.batch_abort(abort_of('a', 987654321, 100, '7=b'))$$,
    $$SET ckpt.identity_version = 9; SELECT ckpt.batch_commit(sink_batch('a', 4))$$,
    $$CALL ckpt.bookmark_put('a/main', 'source', 1, '1', 987654321, 99)$$,
    $$CALL ckpt.bookmark_put('a/main', 'other', 1, '1', 987654321)$$,
    $$CALL ckpt.bookmark_put_batch('[{"key": "a/a", "data": 1}, {"key": "a/main", "data": 1}]')$$,
    $$SELECT ckpt.bookmark_get('a/old', 'source', 2)$$,
    $$SELECT ckpt.chain_append('a/main', '1', NULL, 987654321, sha256(''))$$,
    $$SELECT ckpt.set_register('a/main', backup_set(1) || '{"releaseId": "r2"}')$$,
    $$SELECT ckpt.set_register('a/main', replace(backup_set(1)::text, 'set-1', 'set-9')::jsonb)$$,
    $$SELECT ckpt.cut_put('a/main', barrier_cut(1) || '{"triggered_at": 1}')$$,
    $$SELECT ckpt.lease_acquire('a/paused', 'w', '1 min')$$,
    $$SELECT ckpt.cursor_advance('a/dropped', 0, 1, 987654321)$$,
    $$SELECT ckpt.cut_put('a/dropped', barrier_cut(1))$$,
    $$CALL ckpt.key_pause('a/main', '0')$$,
    $$CALL ckpt.cursor_skip('a/topic', 1, 9)$$,
    $$SELECT ckpt.source_check('a/topic', 'other', 987654321)$$,
    $$SELECT ckpt.cursor_advance_batch('{a/new, a/topic}', '{0, 6}', '{1, 7}', '{1, 1}')$$,
    $$SELECT ckpt.cursor_advance_batch('{a/a, a/dropped}', '{0, 0}', '{1, 1}', '{1, 987654321}')$$,
    $$SELECT ckpt.cursor_advance_batch('{a/new, a/topic}', '{0, 1}', '{1, 7}', '{1, 987654321}')$$,
    $$SELECT ckpt.cursor_advance_batch('{a/twice}', '{0}', '{1}', '{1}') FROM generate_series(1, 2)$$,
    $$SELECT ckpt.cursor_advance_batch('{a/topic}', '{6}', '{7}', '{987654321}', '0')$$,
    $$SELECT ckpt.watermark_advance('a/extract', NULL, '1', 987654321)$$,
    $$SELECT ckpt.watermark_advance('a/main', NULL, '1', 987654321)$$,
    $$SELECT ckpt.watermark_get('a/main')$$,
    $$SELECT ckpt.item_claim('a/main', 'item')$$,
    $$SELECT ckpt.item_claim('a/files', E'caf\u00e9.csv', '\x02')$$,
    $$SELECT ckpt.item_claim('a/files', 'item', timeout => '0')$$,
    $$SELECT ckpt.manifest_put('a/backups', 'base', '{}', NULL, 987654321)$$,
    $$SELECT ckpt.manifest_put('a/backups', 'old', '{"n": 1}', NULL, 987654321)$$,
    $$SELECT ckpt.set_register('a/sets', backup_set(1))$$,
    $$SELECT ckpt.prune('0', 1); SELECT ckpt.batch_commit(sink_batch('a', 1))$$,
    -- This one is about no key.
    $$SELECT ckpt.bookmark_resolve('{}', 'source', 1)$$
]) AS statement, error_key(statement);

SELECT '"quoted" \ ' || repeat('long', 490) AS name \gset
SELECT ckpt.fence_check(:'name', 2);
SELECT state, key = :'name' FROM error_key(format('SELECT ckpt.fence_check(%L, 1)', :'name'));
