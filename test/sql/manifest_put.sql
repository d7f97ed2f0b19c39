-- Storing manifests, retries, and what the view shows of them.
\i test/lib/helpers.sql
\i test/lib/compact.sql
\i test/lib/manifests.sql

CREATE SCHEMA ml;
CALL ckpt.kind_create('ml.run', '{"required": ["step"]}');
CALL ckpt.kind_create('ml.other', '{}');

SELECT ckpt.manifest_put('k', 'base', '{"step": 1, "loss": 0.50}', 'ml.run');
SELECT ckpt.manifest_put(key => 'k', manifest_id => 'next', doc => '[2]', kind => NULL, fencing_token => NULL,
                         parent_id => 'base');
SELECT ckpt.manifest_put('other', 'base', 'null');
SELECT key, manifest_id, seq, kind, parent_id, fingerprint = ckpt.fingerprint(doc) AS fingerprinted, state,
       stored_at BETWEEN now() - interval '1 hour' AND now() AS just_stored, reported_at, detail, retired_at, doc
FROM ckpt.manifests ORDER BY key, seq;
SELECT * FROM ckpt.manifest_latest(key => 'k', verified => false);
SELECT * FROM ckpt.manifest_lineage(key => 'k', manifest_id => 'next');
SELECT answers('k'), answers('absent');

-- A retry may spell the document and the kind in another way. It is no write, and the first document stays.
CREATE TABLE before AS TABLE ckpt.status;
SELECT ckpt.manifest_put('k', 'base', '{"loss": 5e-1, "step": 1.0}', 'ML."run"');
SET quote_all_identifiers = on;
SELECT ckpt.manifest_put('k', 'base', '{"step": 1, "loss": 0.50}', 'ml.run');
RESET quote_all_identifiers;
SELECT ckpt.manifest_put('k', 'next', '[2]', parent_id => 'base');
SELECT doc FROM ckpt.manifests WHERE key = 'k' AND manifest_id = 'base';
TABLE ckpt.status EXCEPT TABLE before;

-- A dump from another major version may have the kind with other quotes.
UPDATE ckpt.manifest_data SET kind = 'ml."run"' WHERE kind = 'ml.run';
SELECT ckpt.manifest_put('k', 'base', '{"step": 1, "loss": 0.50}', 'ml.run');

-- Any other difference is no retry.
SELECT report_of($$SELECT ckpt.manifest_put('k', 'base', '{"step": 2}', 'ml.run')$$);
SELECT outcomes($$SELECT ckpt.manifest_put('k', 'base', '{"step": 1, "loss": 0.5}')$$,
                $$SELECT ckpt.manifest_put('k', 'base', '{"step": 1, "loss": 0.5}', 'ml.other')$$,
                $$SELECT ckpt.manifest_put('k', 'base', '{"step": 1, "loss": 0.5}', 'ml.run', parent_id => 'next')$$,
                $$SELECT ckpt.manifest_put('k', 'next', '[2]', 'ml.other', parent_id => 'base')$$,
                $$SELECT ckpt.manifest_put('k', 'next', '[2]')$$,
                $$SELECT ckpt.manifest_put('k', 'next', '[2]', parent_id => 'unknown')$$);
SELECT ckpt.manifest_put('k', 'wide', '9007199254740992'), state_of($$SELECT ckpt.manifest_put('k', 'wide', '9007199254740993')$$);

-- Kinds, parents and ids that cannot be used. Nothing is stored, and no key is created.
SELECT report_of($$SELECT ckpt.manifest_put('new', 'a', '{}', 'ml.run')$$);
SELECT report_of($$SELECT put('new', 'a<base')$$);
SELECT outcomes($$SELECT ckpt.manifest_put('new', 'a', '{}', 'ml.missing')$$,
                $$SELECT ckpt.manifest_put('new', 'a', '{}', 'missing')$$,
                $$SELECT put('new', 'a<a')$$,
                $$SELECT ckpt.manifest_put('new', 'a', '{}', fencing_token => 0)$$,
                $$SELECT ckpt.manifest_lineage('k', 'unknown')$$,
                $$SELECT ckpt.manifest_lineage('new', 'base')$$);
SELECT state_of($$SELECT ckpt.manifest_put('new', 'a', '{}', 'offsets')$$) AS built_in_kind;
SELECT with_each($$SELECT ckpt.manifest_put('new', %L, '{}')$$, '', E'a\tb', repeat('x', 2001));
SELECT with_each($$SELECT ckpt.manifest_put('new', 'a', '{}', parent_id => %L)$$, '', E'a\tb', repeat('x', 2001));
SELECT with_each($$SELECT ckpt.manifest_lineage('k', %L)$$, '', E'a\tb', repeat('x', 2001));
SELECT outcomes($$SELECT ckpt.manifest_put('new', 'a', to_jsonb(repeat('x', 16 * 1024 * 1024 - 1)))$$);
SELECT * FROM with_each_null('ckpt.manifest_put', 'k', 'c', '{"step": 1}', 'ml.run', '1', 'base', now()::text, '{f}', 'k');
SELECT * FROM with_each_null('ckpt.manifest_latest', 'k', 'false');
SELECT * FROM with_each_null('ckpt.manifest_lineage', 'k', 'base');
SELECT key, states(key) FROM ckpt.status ORDER BY key;

-- The longest ids work under the longest key, and two that differ only at the end are two.
SELECT long_name('key') AS key, left(long_name('id'), 1999) AS stem \gset
SELECT put(:'key', :'stem' || 'a', :'stem' || 'b<' || :'stem' || 'a', 'short<' || :'stem' || 'b');
SELECT put(:'key', :'stem' || 'a', :'stem' || 'b<' || :'stem' || 'a');
SELECT ckpt.manifest_report(:'key', :'stem' || 'b', true, now());
SELECT manifest_id = :'stem' || 'b' AS is_latest FROM ckpt.manifest_latest(:'key');
SELECT replace(manifest_id, :'stem', '...') AS id FROM ckpt.manifest_lineage(:'key', 'short');
SELECT seq, state, parent_id = :'stem' || 'a' AS has_parent FROM ckpt.manifests
WHERE key = :'key' AND manifest_id = :'stem' || 'b';
SELECT count(*) AS ids_of_every_length
FROM generate_series(310, 330) AS n, left(:'stem', n) AS id, put(:'key', id) AS stored,
     ckpt.manifest_lineage(:'key', CASE stored WHEN 'stored' THEN id END) WHERE manifest_id = id;
SELECT count(*) FROM ckpt.manifests WHERE key = :'key' AND starts_with(:'stem', manifest_id);

-- The fence comes first, for a retry too, and then the pause. Reports and reads go on.
SELECT ckpt.lease_acquire('k', 'trainer', '1 hour') AS old \gset
SELECT ckpt.lease_acquire('k', 'trainer', '1 hour') AS token \gset
SELECT state_of($$SELECT put('k', 'c')$$) AS no_token,
       state_of(format($$SELECT ckpt.manifest_put('k', 'next', '[2]', NULL, %s, 'base')$$, :old)) AS old_retry,
       state_of(format($$SELECT ckpt.manifest_put('k', 'next', '[3]', NULL, %s)$$, :old)) AS old_and_other,
       ckpt.manifest_put('k', 'c', '{}', fencing_token => :token);
CALL ckpt.key_pause('k');
SELECT state_of(format($$SELECT ckpt.manifest_put('k', 'd', '{}', NULL, %s)$$, :old)) AS old,
       state_of(format($$SELECT ckpt.manifest_put('k', 'c', '[]', NULL, %s)$$, :token)) AS paused;
SELECT report('k', 'next', true, 1), state_of($$SELECT expire('k')$$) AS expire;

-- No view shows a token. The calls return one only to a caller who may write.
CREATE ROLE regress_manifest_reader;
CALL ckpt.grant_access('regress_manifest_reader', 'read', 'tokens');
SELECT ckpt.manifest_put('tokens', 'a', '{"fencingToken": 71, "parts": [{"fencing_token": 72}], "fencing": 73}');
SELECT ckpt.manifest_put('tokens', 'b', '{"fencing": 73}');
SELECT doc, fingerprint IS NOT NULL AS fingerprinted FROM ckpt.manifests WHERE key = 'tokens' ORDER BY seq;
SET ROLE regress_manifest_reader;
SELECT manifest_id, fingerprint IS NOT NULL AS fingerprinted FROM ckpt.manifests ORDER BY seq;
RESET ROLE;
SELECT ckpt.manifest_report('tokens', 'b', false, now());
SELECT doc FROM ckpt.manifest_latest('tokens', false) UNION ALL SELECT doc FROM ckpt.manifest_lineage('tokens', 'a');
SET ROLE regress_manifest_reader;
SELECT doc FROM ckpt.manifest_latest('tokens', false) UNION ALL SELECT doc FROM ckpt.manifest_lineage('tokens', 'a');
SELECT DISTINCT key FROM ckpt.manifests;
SELECT state_of($$SELECT ckpt.manifest_latest('k')$$) AS latest, state_of($$SELECT ckpt.manifest_lineage('k', 'c')$$) AS lineage,
       state_of($$SELECT put('tokens', 'b')$$) AS put, state_of($$SELECT report('tokens', 'a', true, 1)$$) AS report;
RESET ROLE;
CALL ckpt.grant_access('regress_manifest_reader', 'write', 'tokens');
SET ROLE regress_manifest_reader;
SELECT doc, state_of($$SELECT expire('tokens')$$) AS expire FROM ckpt.manifest_latest('tokens', false);
RESET ROLE;
DROP ROLE regress_manifest_reader;
