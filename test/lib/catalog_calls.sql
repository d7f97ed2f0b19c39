\set old_echo :ECHO \set ECHO none
-- A statement that succeeds for every catalog call, after fill_every_table('a'). The test "access" fails if a call is missing.
-- needs is the least that lets it through: any grant, a level on the key, or admin on all keys.

CREATE TABLE public.catalog_calls (name name, needs text, writes boolean, statement text);
GRANT SELECT ON public.catalog_calls TO PUBLIC;
CREATE TABLE public.ingested (n integer);
GRANT INSERT ON public.ingested TO PUBLIC;

INSERT INTO public.catalog_calls
SELECT substring(statement FROM 'ckpt\.(\w+)'), needs, writes, statement FROM (VALUES
    ('any', false, $$SELECT ckpt.bookmark_resolve('{"lsn": 1}', 'source', 0)$$),
    ('read', false, $$SELECT ckpt.bookmark_get('a/main', 'source', 2)$$),
    ('read', false, $$SELECT ckpt.bookmark_get('a/absent', 'source', 2)$$),
    ('read', false, $$SELECT ckpt.commit_outcome(key_of('a'), 2)$$),
    ('read', false, $$SELECT ckpt.commit_outcome('a/absent', 2)$$),
    ('read', false, $$SELECT count(*) FROM ckpt.chain_verify('a/main')$$),
    ('read', false, $$SELECT count(*) FROM ckpt.chain_last('a/main')$$),
    ('read', false, $$SELECT count(*) FROM ckpt.chain_last('a/absent')$$),
    ('read', false, $$SELECT count(*) FROM ckpt.chain_range('a/main', 0, 1)$$),
    ('read', false, $$SELECT count(*) FROM ckpt.commit_range(key_of('a'), 1, 2)$$),
    ('read', false, $$SELECT ckpt.chain_seal('a/main', 'secret')$$),
    ('read', false, $$SELECT count(*) FROM ckpt.chain_verify_seal(ckpt.chain_seal('a/main', 'secret'), 'secret')$$),
    ('read', false, $$SELECT ckpt.set_latest_restorable('a/main')$$),
    ('read', false, $$SELECT ckpt.cut_latest('a/main', 'g')$$),
    ('read', false, $$SELECT ckpt.cut_latest('a/absent', 'g')$$),
    ('read', false, $$SELECT ckpt.watermark_get('a/extract')$$),
    ('read', false, $$SELECT ckpt.watermark_get('a/absent')$$),
    ('read', false, $$SELECT * FROM ckpt.manifest_latest('a/backups')$$),
    ('read', false, $$SELECT * FROM ckpt.manifest_latest('a/absent', verified => false)$$),
    ('read', false, $$SELECT * FROM ckpt.manifest_at('a/backups', now())$$),
    ('read', false, $$SELECT * FROM ckpt.manifest_plan('a/run', '{"daily": 1}')$$),
    ('read', false, $$SELECT * FROM ckpt.manifest_lineage('a/backups', 'torn')$$),
    ('write', false, $$SELECT ckpt.cursor_get('a/main')$$),
    ('write', false, $$SELECT ckpt.cursor_get('a/absent')$$),
    ('write', false, $$SELECT ckpt.set_get('a/main', 'set-1')$$),
    ('write', false, $$SELECT ckpt.set_get('a/main', 'absent')$$),
    ('write', true, $$SELECT ckpt.lease_acquire('a/leased', 'rival', '1 min', force => true)$$),
    ('write', true, $$SELECT ckpt.lease_renew(key, token, '1 min') FROM leases WHERE key = 'a/leased'$$),
    ('write', true, $$SELECT ckpt.lease_release(key, token) FROM leases WHERE key = 'a/leased'$$),
    ('write', true, $$SELECT ckpt.fence_check('a/main', 987654321)$$),
    ('write', true, $$SELECT ckpt.cursor_advance('a/main', 18446744073709551614, 18446744073709551615, 987654321)$$),
    ('write', true, $$SELECT ckpt.batch_commit(sink_batch('a', 4))$$),
    ('write', true, $$SELECT ckpt.batch_abort(sink_abort('a', 4))$$),
    ('write', true, $$CALL ckpt.bookmark_put('a/main', 'source', 2, '{}', 987654321)$$),
    ('write', true, $$SELECT ckpt.bookmark_put_returning('a/main', 'source', 2, '{}', 987654321)$$),
    ('write', true, $$SELECT ckpt.bookmark_compare_and_put('a/new', NULL, 'source', 2, '{}')$$),
    ('write', true, $$CALL ckpt.bookmark_put_batch('[{"key": "a/new", "owner": "o", "schema_version": 1, "data": 1}]')$$),
    ('write', true, $$CALL ckpt.bookmark_delete('a/main', 987654321)$$),
    ('write', true, $$SELECT ckpt.chain_append('a/main', '{}', NULL, 987654321)$$),
    ('write', true, $$SELECT ckpt.set_register('a/main', backup_set(3))$$),
    ('write', true, $$SELECT ckpt.restore_record('a/main', backup_verification(2, 'store'))$$),
    ('write', true, $$SELECT ckpt.cut_put('a/main', barrier_cut(4))$$),
    ('write', true, $$SELECT ckpt.cut_ingest('a/main', record_key, record_value) FROM ckpt.cut_encode(barrier_cut(4))$$),
    ('write', true, $$SELECT ckpt.source_check('a/extract', 'query-1', 987654321)$$),
    ('write', true, $$SELECT ckpt.cursor_advance_batch(ARRAY['a/topic'], '{6}', '{7}', '{987654321}')$$),
    ('write', true, $$SELECT ckpt.watermark_advance('a/extract', '["2026-01-01T00:00:00Z", 7]', '["2026-01-01T00:00:00Z", 8]', 987654321)$$),
    ('write', true, $$SELECT ckpt.status_report('a/topic', 987654321, 9, 'no broker')$$),
    ('write', true, $$SELECT ckpt.item_claim('a/files', 'expired')$$),
    ('write', true, $$SELECT ckpt.item_claim('a/topic', 'new', fencing_token => 987654321)$$),
    ('write', true, $$WITH r AS (SELECT ckpt.ingest('a/files', 'public.ingested', '{?}', max_rejects => 1)) SELECT ckpt.item_claim('a/files', r::text) FROM r$$),
    ('write', true, $$WITH r AS (SELECT ckpt.ingest_lines('a/files', 'public.ingested', '?', 'f', max_rejects => 1)) SELECT ckpt.item_claim('a/files', 'f') FROM r$$),
    ('write', true, $$WITH r AS (SELECT ckpt.reject_put('a/files', long_id('origin'), '\x00ff', '22P02', 'another cause')) SELECT ckpt.item_claim('a/files', 'g') FROM r$$),
    ('admin', true, $$SELECT ckpt.reject_remove('a/files', ARRAY(SELECT reject_id FROM ckpt.rejects WHERE key = 'a/files'))$$),
    ('write', true, $$SELECT ckpt.manifest_put('a/backups', 'new', '{}', NULL, 987654321, 'base')$$),
    ('write', true, $$SELECT ckpt.manifest_report('a/backups', 'base', false, '2026-02-01 00:00Z')$$),
    ('write', true, $$SELECT ckpt.manifest_put('a/run', 'new', '{}', files => '{new}', files_key => 'a/shards')$$),
    ('write', true, $$SELECT ckpt.manifest_tag('a/run', 'last', '{"loss": 1}')$$),
    ('write', true, $$CALL ckpt.manifest_hold('a/run', 'last', 'audit')$$),
    ('write', true, $$SELECT ckpt.restore_fail('a/sets', 'store-3', '2026-02-01 00:00Z')$$),
    ('admin', true, $$SELECT * FROM ckpt.manifest_expire('a/run', '0')$$),
    ('admin', true, $$SELECT ckpt.manifest_retire('a/backups', '{torn}')$$),
    ('admin', true, $$CALL ckpt.manifest_release('a/run', 'imported', 'audit')$$),
    ('admin', true, $$SELECT * FROM ckpt.files_expire('a/shards', '0')$$),
    ('admin', true, $$SELECT ckpt.files_forget('a/shards', ARRAY[long_id('file')])$$),
    ('admin', true, $$CALL ckpt.set_retire('a/sets', 'set-2')$$),
    ('admin', true, $$CALL ckpt.cursor_skip('a/paused', 5, 6)$$),
    ('admin', true, $$CALL ckpt.source_reset('a/files', 'folder-1')$$),
    ('admin', true, $$CALL ckpt.prefix_pause('a/files')$$),
    ('admin', true, $$CALL ckpt.prefix_resume('a/held')$$),
    ('admin', true, $$CALL ckpt.item_forget('a/files', long_id('item'))$$),
    ('admin', true, $$CALL ckpt.key_pause('a/legacy')$$),
    ('admin', true, $$CALL ckpt.key_resume('a/paused')$$),
    ('admin', true, $$CALL ckpt.key_drop('a/topic')$$),
    ('admin', true, $$CALL ckpt.fence_reset('a/main', 1)$$),
    ('admin', true, $$CALL ckpt.cursor_rewind('a/main', 5)$$),
    ('admin', true, $$CALL ckpt.cursor_rewind('a/main', 5, 987654321)$$),
    ('admin', true, $$CALL ckpt.bookmark_rewind('a/main', 1)$$),
    ('admin', true, $$CALL ckpt.bookmark_rewind('a/main', 1, 987654321)$$),
    ('admin', true, $$CALL ckpt.grant_access('pg_monitor', 'admin', 'a/x')$$),
    ('admin', true, $$CALL ckpt.revoke_access('pg_monitor', 'a/')$$),
    ('all', true, $$CALL ckpt.grant_access('pg_monitor', 'read', 'a')$$),
    ('all', true, $$CALL ckpt.revoke_access('pg_monitor')$$),
    ('all', true, $$CALL ckpt.migration_register('source', 2, 'bookmark_step(jsonb)')$$),
    ('all', true, $$CALL ckpt.leases_revoke()$$),
    ('all', true, $$SELECT ckpt.prune('0', 1)$$),
    ('all', true, $$CALL ckpt.prune_all('0', 1)$$),
    ('all', false, $$SELECT count(*) FROM ckpt.doctor()$$),
    ('nothing', false, $$SELECT ckpt.has_access('a/main', 'read')$$),
    ('nothing', false, $$SELECT ckpt.bookmark_list()$$),
    ('nothing', false, $$SELECT ckpt.bookmark_plan('source', 2)$$)
) AS calls (needs, writes, statement);

-- The SQLSTATE of a statement run by a role. It is always rolled back.
CREATE FUNCTION public.attempt(statement text, role_name text DEFAULT 'none') RETURNS text
    LANGUAGE plpgsql SET client_min_messages = error AS $$
BEGIN
    PERFORM set_config('role', role_name, true);
    EXECUTE statement;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN OTHERS THEN
    RETURN replace(SQLSTATE, 'UNDO0', 'ok');
END $$;
\set ECHO :old_echo
