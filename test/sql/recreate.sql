-- DROP EXTENSION and CREATE EXTENSION in one connection leave nothing stale.
SET client_min_messages = warning;
CREATE ROLE regress_writer;
PREPARE main_cursor AS SELECT checkpoint_id FROM ckpt.cursor_get('a/main');

\i test/lib/teams.sql
CALL fill_every_table('a');
CALL ckpt.migration_register('source', 1, 'bookmark_step(jsonb)');
CALL ckpt.grant_access('regress_writer', 'write');
\i test/lib/catalog_calls.sql
SELECT array_agg(DISTINCT attempt(statement)) FROM catalog_calls;
SELECT attempt('EXECUTE main_cursor', 'regress_writer');

-- A drop that is rolled back.
BEGIN;
DROP EXTENSION ckpt CASCADE;
CREATE EXTENSION ckpt;
EXECUTE main_cursor;
SELECT ckpt.cursor_advance('a/main', 0, 1, 1);
EXECUTE main_cursor;
ROLLBACK;
EXECUTE main_cursor;

-- pgcrypto and the schema go too, so that every OID changes.
DROP EXTENSION ckpt, pgcrypto CASCADE;
DROP SCHEMA ckpt;
CREATE EXTENSION ckpt CASCADE;
EXECUTE main_cursor;
SELECT attempt('EXECUTE main_cursor', 'regress_writer') AS old_grant,
       attempt($$SELECT ckpt.bookmark_resolve(ckpt.bookmark_wrap('source', 1, '{}'), 'source', 2)$$) AS old_step;

CREATE FUNCTION key_of(team text) RETURNS text LANGUAGE sql RETURN ckpt.namespace_key(namespace_of(team));
TRUNCATE leases;
CALL fill_every_table('a');
CALL ckpt.migration_register('source', 1, 'bookmark_step(jsonb)');
SELECT array_agg(DISTINCT attempt(statement)) FROM catalog_calls;
EXECUTE main_cursor;

-- New files under the same tables.
VACUUM FULL ckpt.key_data, ckpt.bookmark_data, ckpt.grant_data;
REINDEX SCHEMA ckpt;
SELECT array_agg(DISTINCT attempt(statement)) FROM catalog_calls;
DROP ROLE regress_writer;
