-- doctor() finds each way in which the rows of a key can contradict each other.
\i test/lib/teams.sql
\i test/lib/compact.sql
CALL fill_every_table('a');
\i test/lib/catalog_calls.sql
CALL ckpt.migration_register('source', 1, 'bookmark_step(jsonb)');
SET client_min_messages = error;

-- The faults after a statement, which is undone.
CREATE FUNCTION faults_after(statement text, OUT faults text) LANGUAGE plpgsql SET session_replication_role = replica AS $$
BEGIN
    EXECUTE statement;
    SELECT replace(replace(array_to_string(d.faults, E'\n'), key_of('a'), 'sink'), long_id('manifest'), 'long') INTO faults
    FROM ckpt.doctor_invariants AS d WHERE check_name = 'catalog_invariants';
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
END $$;

-- No call leaves one, and neither does a pause or a drop of every key.
SELECT DISTINCT faults_after(statement) = '' AS sound FROM catalog_calls WHERE writes;
CALL ckpt.manifest_release('a/run', 'imported', 'audit');
SELECT faults_after(string_agg(format('CALL ckpt.%s(%L)', action, key), ';')) = '' AS sound
FROM ckpt.status, unnest('{key_pause, key_drop}'::text[]) AS action GROUP BY action;

\pset tuples_only on
SELECT faults_after($$UPDATE ckpt.key_data SET cursor_peak = 1 WHERE key = 'a/main'$$);
SELECT faults_after($$UPDATE ckpt.key_data SET fence = 1 WHERE key = 'a/main'$$);
SELECT faults_after($$DELETE FROM ckpt.lease_data WHERE key <> 'a/lapsed'$$);
SELECT faults_after($$UPDATE ckpt.key_data SET cursor_id = 2 WHERE cursor_id = 3$$);
SELECT faults_after($$DELETE FROM ckpt.entry_data WHERE checkpoint_id = 3$$);
SELECT faults_after($$UPDATE ckpt.abort_data SET checkpoint_id = 2$$);
SELECT faults_after($$DELETE FROM ckpt.bookmark_data WHERE revision = 3$$);
SELECT faults_after($$UPDATE ckpt.key_data SET bookmark_revision = 2 WHERE bookmark_revision = 3$$);
SELECT faults_after($$DELETE FROM ckpt.chain_data WHERE seq = 4$$);
SELECT faults_after($$UPDATE ckpt.set_data SET restorable = true WHERE key = 'a/main'$$);

-- Fences, and the rows of keys that are gone or dropped
SELECT faults_after($$UPDATE ckpt.key_data SET fence_source = 'x' WHERE key = 'a/topic'$$);
SELECT faults_after($$UPDATE ckpt.key_data SET fence_source = 'N' WHERE key = 'a/topic'$$);
SELECT faults_after($$DELETE FROM ckpt.key_data WHERE key IN ('a/files', 'a/main')$$);
SELECT faults_after($$UPDATE ckpt.key_data SET fence_source = translate(fence_source::text, 'nol', '012')
                      WHERE key IN ('a/backups', 'a/files', 'a/leased', 'a/sets', 'a/topic')$$);

-- Manifests
SELECT faults_after($$DELETE FROM ckpt.manifest_data WHERE handle = 'base'$$);
SELECT faults_after($$UPDATE ckpt.manifest_data SET retired_at = now(), standing = 'retired' WHERE handle = 'base'$$);
SELECT faults_after($$DELETE FROM ckpt.manifest_doc_data WHERE seq <= 2$$);
SELECT faults_after($$UPDATE ckpt.manifest_doc_data SET retired_at = now() WHERE seq = 2$$);
SELECT faults_after($$UPDATE ckpt.manifest_data SET standing = 'proven' WHERE handle = 'torn'$$);
SELECT faults_after($$UPDATE ckpt.manifest_data SET ok = false, standing = 'unsound' WHERE handle = 'base'$$);

-- Retired sets and failed restores
SELECT faults_after($$UPDATE ckpt.retired_set_data SET checkpoint_set_id = 'set-2'$$);
SELECT faults_after($$UPDATE ckpt.withdrawal_data SET checkpoint_id = 'store-3'$$);
