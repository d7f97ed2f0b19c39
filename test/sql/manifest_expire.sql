-- What expiry keeps, and what is left of a retired manifest after prune and key_drop.
\i test/lib/helpers.sql
\i test/lib/compact.sql
\i test/lib/manifests.sql

-- Whatever was taken within older_than stays, also if it has failed. So do its ancestors, and the last one before.
SELECT put('age', 'a', 'b', 'c', 'd<b', 'e', 'f');
SELECT report('age', 'd', false, 1);
UPDATE ckpt.manifest_data SET stored_at = stored_at - interval '2 days' WHERE handle IN ('a', 'b', 'c');
SELECT expire('age', '3 days'), expire('age', '170000000 years');
SELECT * FROM ckpt.manifest_expire(key => 'age', older_than => '1 day', keep_last => 1);
SELECT expire('age', '1 day') AS again, states('age');

-- keep_last counts sound ones only: c has failed, and e needs c. Both stay until a later one is proven.
SELECT put('count', 'a', 'b', 'c', 'd', 'e<c', 'f');
SELECT report('count', 'c', false, 1);
SELECT expire('count', keep_last => 100);
SELECT report('count', 'f', true, 1), expire('count', keep_last => 100);
SELECT expire('count', keep_last => 3);
SELECT expire('count', keep_last => 2);
SELECT count(*) AS by_default FROM ckpt.manifest_expire('count', '0');
SELECT states('count');

-- The newest verified one stays however old it is, with its lineage, until a newer one is verified.
SELECT put('k', 'full1', 'inc1<full1', 'inc2<inc1', 'inc3<inc2', 'full2', 'side<full2', 'inc4<full2');
SELECT report('k', 'full1', true, 1), report('k', 'inc2', true, 1);
SELECT expire('k'), answers('k');
SELECT report('k', 'inc4', true, 1), expire('k'), states('k');
SELECT event, detail FROM ckpt.events WHERE key = 'k' ORDER BY event_id;

-- A verified one with a failed ancestor does not take its place.
SELECT put('k', 'full3', 'inc5<full3');
SELECT report('k', 'inc5', true, 1), report('k', 'full3', false, 1), expire('k'), answers('k');

-- A report on a kept parent leaves its retired child retired.
SELECT report('k', 'full2', false, 1), report('k', 'full2', true, 2), states('k');

-- A retired manifest takes no report, no child and no retry.
SELECT report_of($$SELECT put('k', 'full1')$$);
SELECT report_of($$SELECT put('k', 'new<inc1')$$);
SELECT outcomes($$SELECT report('k', 'inc1', true, 5)$$, $$SELECT ckpt.manifest_lineage('k', 'inc1')$$);

-- prune removes the documents that were retired long enough ago, counts them, and keeps the rest of each row.
CREATE VIEW with_docs AS SELECT key, string_agg(manifest_id, ' ' ORDER BY seq) AS ids FROM ckpt.manifests
WHERE doc IS NOT NULL GROUP BY key ORDER BY key;
UPDATE ckpt.manifest_data SET stored_at = stored_at - interval '2 days';
SELECT ckpt.prune('1 day', 100);
SELECT count(*) AS retired, count(doc) AS docs FROM ckpt.manifests WHERE state = 'retired';
SELECT ckpt.prune('0', 100, max_rows => 5) FROM generate_series(1, 4);
TABLE with_docs;
SELECT manifest_id, parent_id, fingerprint = ckpt.fingerprint('{"id": "inc2"}') AS fingerprinted, state, reported_at,
       detail, retired_at > stored_at AS retired_later, doc
FROM ckpt.manifests WHERE key = 'k' AND manifest_id = 'inc2';
SELECT put('k', 'full2', 'inc4<full2') AS kept, state_of($$SELECT put('k', 'full1')$$) AS pruned, put('k', 'next');
SELECT seq FROM ckpt.manifests WHERE key = 'k' AND manifest_id = 'next';

-- An expiry that retires nothing is no write. One that does commits durably, and needs no token.
SELECT ckpt.lease_acquire('k', 'worker', '1 hour') AS token \gset
CREATE TABLE before AS TABLE ckpt.status;
SELECT expire('k');
TABLE ckpt.status EXCEPT TABLE before;
SELECT ckpt.manifest_put('k', 'last', '{}', fencing_token => :token);
BEGIN;
SET LOCAL synchronous_commit = off;
SELECT expire('k');
SHOW synchronous_commit;
ROLLBACK;
SELECT ckpt.fence_check('k', :token);

-- The whole call runs once, however its result is read.
SELECT put('once', 'a', 'b', 'c', 'd');
SELECT (ckpt.manifest_expire('once', '0', 3)).*;
SELECT manifest_id FROM ckpt.manifest_expire('once', '0') LIMIT 1;
SELECT states('once');

-- A condition on the result is refused, wherever it stands, as it would spare nothing.
SELECT put('filter', 'released', 'b', 'c');
CREATE TABLE spared (manifest_id) AS VALUES ('released');
SELECT report_of($$SELECT FROM ckpt.manifest_expire('filter', '0') WHERE manifest_id <> 'released'$$);
SELECT state_of(replace(query, 'EXPIRE', $$ckpt.manifest_expire('filter', '0')$$)), query FROM unnest(ARRAY[
    $$SELECT FROM EXPIRE WHERE manifest_id = 'b'$$,
    $$SELECT FROM EXPIRE WITH ORDINALITY WHERE ordinality < 2 OR doc ? 'x'$$,
    $$SELECT FROM (SELECT * FROM EXPIRE) AS e WHERE manifest_id LIKE 'b%'$$,
    $$SELECT FROM EXPIRE WHERE manifest_id NOT IN (TABLE spared)$$,
    $$SELECT FROM EXPIRE AS e WHERE NOT EXISTS (SELECT FROM spared WHERE manifest_id = e.manifest_id)$$,
    $$SELECT FROM EXPIRE JOIN spared USING (manifest_id)$$,
    $$SELECT FROM EXPIRE AS e, spared WHERE e.manifest_id > spared.manifest_id$$,
    $$WITH one AS (SELECT), e AS (SELECT * FROM EXPIRE) SELECT FROM one, e WHERE true AND manifest_id <> 'released'$$]) AS query;
SELECT states('filter');
SELECT state_of(replace(query, 'EXPIRE', $$ckpt.manifest_expire('filter', '1 year')$$)), query FROM unnest(ARRAY[
    $$SELECT FROM EXPIRE WHERE EXISTS (SELECT FROM ckpt.manifest_latest('filter', false))$$,
    $$SELECT FROM EXPIRE LEFT JOIN spared USING (manifest_id)$$,
    $$SELECT FROM ckpt.status AS s, ckpt.manifest_expire(s.key, '1 year') WHERE s.key = 'filter'$$,
    $$WITH e AS (SELECT * FROM EXPIRE) DELETE FROM spared USING e WHERE e.manifest_id = spared.manifest_id$$]) AS query;

SELECT outcomes($$SELECT expire('absent')$$, $$SELECT expire('k', '-1 s')$$, $$SELECT expire('k', '0', 0)$$);
SELECT * FROM with_each_null('ckpt.manifest_expire', 'k', '0', '1');

-- key_drop forgets every manifest of the key, and the retired ids.
CALL ckpt.key_drop('once');
SELECT states('once'), answers('once'), state_of($$SELECT expire('once')$$) AS expire, state_of($$SELECT put('once', 'a')$$) AS put;
CALL ckpt.key_resume('once');
SELECT put('once', 'a'), states('once'), answers('k');
SELECT ok FROM ckpt.doctor() WHERE check_name = 'catalog_invariants';
