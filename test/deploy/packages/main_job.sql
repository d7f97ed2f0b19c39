-- What every way of installing must end in: a loader is taken over, each row is there once, and a column of the user's
-- own kind refuses a bad document. The kind has a pattern, which takes PCRE2. The chain and its seal take libcrypto.
\set ON_ERROR_STOP on
SET client_min_messages = warning;
CREATE EXTENSION ckpt CASCADE;
CALL ckpt.kind_create('public.reading', '{"required": ["n"], "properties": {"sensor": {"pattern": "^(?!x)\\p{Ll}+$"}}}');
CREATE TABLE sink (doc reading);

SELECT ckpt.lease_acquire('numbers', 'first', '1 min') AS first \gset
BEGIN;
SELECT ckpt.cursor_advance('numbers', 0, 1, :first) \gset
INSERT INTO sink VALUES ('{"n": 1, "sensor": "north"}'), ('{"n": 2}');
CALL ckpt.bookmark_put('numbers', 'loader', 1, '{"next": 3}', :first);
COMMIT;

SELECT ckpt.lease_acquire('numbers', 'second', '1 min', force => true) AS second \gset
SELECT data->>'next' AS next FROM ckpt.bookmark_get('numbers', 'loader', 1) \gset
BEGIN;
SELECT ckpt.cursor_advance('numbers', 1, 2, :second) \gset
INSERT INTO sink SELECT jsonb_build_object('n', n) FROM generate_series(:next, :next + 1) AS n;
SELECT ckpt.chain_append('numbers', '{"loaded": 4}', NULL, :second) \gset
COMMIT;

\set ON_ERROR_STOP off
SELECT ckpt.cursor_advance('numbers', 1, 2, :first);
\echo the old worker: :SQLSTATE
SELECT ckpt.cursor_advance('numbers', 1, 2, :second);
\echo a retry: :SQLSTATE
INSERT INTO sink VALUES ('{"n": 5, "sensor": "North"}');
\echo a bad document: :SQLSTATE
\set ON_ERROR_STOP on

SELECT 'an empty checkpoint set is valid: ' || ckpt.is_valid('checkpoint_set', '{}');
SELECT 'faults in the chain: ' || count(*) FROM ckpt.chain_verify_seal(ckpt.chain_seal('numbers', 'secret'), 'secret');
SELECT 'loaded: ' || string_agg(doc->>'n', ', ' ORDER BY doc->'n') FROM sink;
