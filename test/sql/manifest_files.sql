-- The files that manifests name, and when they are condemned.
\i test/lib/helpers.sql
\i test/lib/compact.sql
\i test/lib/manifests.sql

CREATE FUNCTION naming(key text, id text, files text[], files_key text DEFAULT NULL) RETURNS text LANGUAGE sql
RETURN ckpt.manifest_put(key, id, '{}', files => files, files_key => files_key);
CREATE FUNCTION condemned(files_key text, age interval DEFAULT '0') RETURNS text LANGUAGE sql
RETURN (SELECT coalesce(string_agg(left(file, 9), ' ' ORDER BY file COLLATE "C"), 'nothing') FROM ckpt.files_expire(files_key, age));

-- A file goes once the last of its manifests has been retired for long enough, and is listed until it is forgotten.
SELECT naming('k', '1', '{a,b,c,a}'), naming('k', '2', '{b,d}'), naming('k', '3', '{c,e}'), condemned('k');
SELECT ckpt.manifest_retire('k', '{1}'), (SELECT count(*) FROM ckpt.files_expire('k')) AS by_default;
UPDATE ckpt.file_list_data SET released_at = released_at - interval '7 hours';
SELECT ckpt.manifest_retire('k', '{2}'), (SELECT string_agg(file, ' ') FROM ckpt.files_expire('k')) AS by_default;
SELECT condemned('k', '170000000 years') AS again;

-- Until a file is condemned, a new manifest can save it. After that its name is refused for good.
SELECT naming('k', '4', '{d}'), condemned('k');
SELECT report_of($$SELECT naming('k', '5', '{z,b}')$$);
SELECT with_each($$SELECT ckpt.files_forget('k', %L)$$, '{a,c}', '{a,z}', '{a,NULL}'), condemned('k');
SELECT ckpt.files_forget('k', '{a,a}'), ckpt.files_forget('k', '{a,b}'), ckpt.files_forget('k', NULL), condemned('k');
SELECT ckpt.prune('0', 1000) > 0 AS pruned, state_of($$SELECT naming('k', '5', '{a}')$$), naming('other', '5', '{a}');

-- A drop releases the key's files.
CALL ckpt.key_drop('k');
SELECT condemned('k', '1 hour'), condemned('k');
CALL ckpt.key_resume('k');
SELECT state_of($$SELECT naming('k', '1', '{e}')$$);

-- Keys that share files. One manifest that does not name its own stops the expiry of all.
SELECT naming('run/1', 'a', '{base,1a}', 'shards'), naming('run/1', 'b', '{}', 'shards'), naming('run/2', 'a', '{base}', 'shards');
SELECT expire('run/1'), naming('run/2', 'b', NULL);
SELECT report_of($$SELECT condemned('shards')$$);
SELECT naming('run/2', 'b', '{2b}', 'shards'), condemned('shards');
SELECT expire('run/2'), condemned('shards');
SELECT key FROM ckpt.status ORDER BY key;

-- A replay may leave the files out, or give them in any order.
SELECT naming('r', 'a', '{x,y}', 'f'), naming('r', 'a', NULL), naming('r', 'a', '{{y,x},{x,x}}'), naming('r', 'b', NULL, 'f'), naming('r', 'c', NULL);
SELECT outcomes($$SELECT naming('r', 'a', '{x}')$$, $$SELECT naming('r', 'a', '{}')$$, $$SELECT naming('r', 'a', '{x,y}', 'r')$$,
                $$SELECT naming('r', 'b', '{z}', 'g')$$, $$SELECT naming('r', 'c', NULL, 'f')$$, $$SELECT naming('r', 'c', NULL, 'r')$$,
                $$SELECT naming('r', 'b', '{z}')$$, $$SELECT naming('r', 'b', '{w}')$$);

SELECT with_each($$SELECT naming('new', 'a', ARRAY[%L])$$, NULL, '', E'a\nb', repeat('x', 2001));
SELECT outcomes($$SELECT naming('new', 'a', array_fill(repeat('x', 2000), '{70000}'))$$, $$SELECT naming('new', 'a', '{}', '')$$,
                $$SELECT condemned('shard')$$, $$SELECT ckpt.files_forget('shard', NULL)$$, $$SELECT condemned('k', '-1 s')$$);
SELECT * FROM with_each_null('ckpt.files_expire', 'shards', '0');

-- The longest names that there are.
SELECT naming(long_name('key'), 'a', ARRAY[long_name('file'), left(long_name('short'), 320)], long_name('files')),
       naming(long_name('key'), 'b', '{}'), expire(long_name('key'));
SELECT ckpt.files_forget(long_name('files'), array_agg(file)), bool_or(file = long_name('file')) AS whole
FROM ckpt.files_expire(long_name('files'), '0');

-- Many manifests with one file in common, and one with many files.
SELECT count(naming('many', n::text, ARRAY['common', 'own' || n])) FROM generate_series(1, 1000) AS n;
SELECT naming('many', 'wide', ARRAY(SELECT 'own' || n FROM generate_series(501, 3000) AS n)), length(expire('many')) > 0 AS expired;
SELECT count(*), bool_or(file = 'common') AS common, max(nullif(substr(file, 4), 'mon')::integer) FROM ckpt.files_expire('many', '0');

-- Naming another key's files needs write on it, also in a replay. The refusal of an expiry names no key that is not the caller's.
CREATE ROLE regress_files;
CALL ckpt.grant_access('regress_files', 'admin', 'mine/');
SELECT naming('mine/run', 'a', NULL, 'shards'), naming('secret', 'a', NULL, 'mine/files');
SET ROLE regress_files;
SELECT state_of($$SELECT naming('mine/run', 'b', '{x}', 'shards')$$), state_of($$SELECT naming('mine/run', 'a', '{x}')$$);
SELECT outcomes($$SELECT condemned('mine/files')$$);
RESET ROLE;
CALL ckpt.revoke_access('regress_files', 'mine/');
DROP ROLE regress_files;

BEGIN;
SET LOCAL synchronous_commit = off;
SELECT condemned('other');
SHOW synchronous_commit;
COMMIT;
SELECT key, detail FROM ckpt.events WHERE event = 'files_expire' AND length(key) < 9 ORDER BY key, event_id;
SELECT ok FROM ckpt.doctor() WHERE check_name = 'catalog_invariants';
DELETE FROM ckpt.file_list_data WHERE files_key = 'other';
SELECT detail ~ 'manifest "5" has lost its files' AS noticed FROM ckpt.doctor() WHERE check_name = 'catalog_invariants';
