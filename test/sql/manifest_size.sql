-- Deep lineages, long histories and large documents. Work is counted in rows and pages, and never timed.
\i test/lib/compact.sql
\i test/lib/manifests.sql

CREATE FUNCTION pages_of(query text) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE query; -- fills the caches of the system catalogs
    EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ' || query INTO plan;
    RETURN (plan #> '{0, Plan, Shared Hit Blocks}')::integer + (plan #> '{0, Plan, Shared Read Blocks}')::integer;
END $$;

CREATE FUNCTION updates_of(statement text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    before CONSTANT bigint := pg_stat_get_xact_tuples_updated('ckpt.manifest_data'::regclass);
BEGIN
    EXECUTE statement;
    RETURN pg_stat_get_xact_tuples_updated('ckpt.manifest_data'::regclass) - before;
END $$;

SET max_stack_depth = '100kB';
SELECT count(ckpt.manifest_put('deep', n::text, to_jsonb(n), parent_id => nullif(n - 1, 0)::text))
FROM generate_series(1, 10000) AS n;
SELECT count(*), bool_and(manifest_id = ordinality::text AND doc = to_jsonb(ordinality)) AS base_first
FROM ckpt.manifest_lineage('deep', '10000') WITH ORDINALITY;
SELECT expire('deep');

-- The second of them takes all its descendants down. A failure of each of those then changes one row.
SELECT report('deep', '1', true, 1), report('deep', '10000', true, 1);
SELECT updates_of($$SELECT report('deep', '2', false, 1)$$), answers('deep');
SELECT updates_of($$SELECT ckpt.manifest_report('deep', n::text, false, to_timestamp(2)) FROM generate_series(2, 501) AS n$$);
SELECT updates_of($$SELECT ckpt.manifest_report('deep', n::text, true, to_timestamp(3)) FROM generate_series(3, 501) AS n$$);

-- With 9,999 unsound manifests above the answer, and then with 9,999 retired ones. Rewriting the table removes old row
-- versions as VACUUM would, but no other session's snapshot can hold it back. An expiry reads all that is not retired.
CREATE VIEW cheap AS
    SELECT pages_of($$SELECT FROM ckpt.manifest_latest('deep')$$) < 20 AS latest,
           pages_of($$SELECT FROM ckpt.manifest_latest('deep', false)$$) < 20 AS latest_of_any,
           pages_of($$SELECT FROM ckpt.manifest_at('deep', '2000-01-01', false)$$) < 20 AS at,
           pages_of($$SELECT doc FROM ckpt.manifests WHERE key = 'deep' AND manifest_id = '5000'$$) < 20 AS view,
           pages_of($$SELECT FROM ckpt.manifest_expire('deep', '1 year')$$) < 40 AS expiry;
ALTER TABLE ckpt.manifest_data SET UNLOGGED;
TABLE cheap;
SELECT put('deep', 'new'), report('deep', 'new', true, 1);
SELECT count(*), bool_and(manifest_id = (10001 - ordinality)::text) AS newest_first
FROM ckpt.manifest_expire('deep', '0') WITH ORDINALITY;
SELECT detail -> 'retired' AS retired, jsonb_array_length(detail -> 'manifest_ids') AS named
FROM ckpt.events WHERE event = 'manifest_expire';
ALTER TABLE ckpt.manifest_data SET LOGGED;
TABLE cheap;
RESET max_stack_depth;

-- The largest document comes back whole, and is not read for a query that does not use it.
SELECT ckpt.manifest_put('large', 'a', to_jsonb(repeat('x', 16 * 1024 * 1024 - 2))), put('large', 'b');
SELECT pages_of($$SELECT manifest_id FROM ckpt.manifest_lineage('large', 'a')$$) < 20 AS unread;
CREATE TABLE copied AS SELECT * FROM ckpt.manifest_expire('large', '0');
SELECT ckpt.prune('0', 1000, 100000);
ALTER TABLE ckpt.manifest_doc_data SET UNLOGGED;
SELECT manifest_id, doc = to_jsonb(repeat('x', 16 * 1024 * 1024 - 2)) AS whole FROM copied;
