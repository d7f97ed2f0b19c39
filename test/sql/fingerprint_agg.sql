-- fingerprint_agg: its definition, the shapes of rows, every kind of plan, and the session's settings.
\i test/lib/helpers.sql
\i test/lib/fingerprint_oracle.sql

-- No rows, and one NULL, from the definition alone.
SELECT ckpt.fingerprint_agg(1) FILTER (WHERE false) = sha256(decode(repeat('00', 40), 'hex')) AS no_rows,
       ckpt.fingerprint_agg(NULL::integer) = sha256(int8send(1) || sha256('null')) AS one_null,
       ckpt.fingerprint_agg(r) = sha256(int8send(1) || sha256('{"at":"2024-01-01T00:00:00+00:00","id":1}')) AS one_row
FROM (SELECT 1.0 AS id, timestamptz '2024-01-01 01:00+01' AS at) AS r;

-- Repeats count, and so do the names of columns. Their order does not.
SELECT count(DISTINCT digest) FROM (
    SELECT ckpt.fingerprint_agg(v) FROM unnest(ARRAY[1, 2]) AS v UNION ALL
    SELECT ckpt.fingerprint_agg(v) FROM unnest(ARRAY[1, 2, 2]) AS v UNION ALL
    SELECT ckpt.fingerprint_agg(v) FROM unnest(ARRAY[1, 2, 2, 2]) AS v UNION ALL
    SELECT ckpt.fingerprint_agg(v) FROM unnest(ARRAY[1, 2, NULL]) AS v UNION ALL
    SELECT ckpt.fingerprint_agg(r) FROM (SELECT 1 AS a) AS r UNION ALL
    SELECT ckpt.fingerprint_agg(r) FROM (SELECT 1 AS b) AS r) AS all_six (digest);
SELECT ckpt.fingerprint_agg(r) = ckpt.fingerprint_agg(s) FROM (SELECT 1 AS a, 2 AS b) AS r, (SELECT 2 AS b, 1 AS a) AS s;

-- Names that repeat, which are refused, or need escapes. Then records whose shape varies, also inside an array and inside themselves.
SELECT ckpt.fingerprint_agg(r) FROM (SELECT 1 AS a, 2 AS b, 3 AS a) AS r;
\echo :SQLSTATE
SELECT ckpt.fingerprint_agg(r) = oracle(r) FROM (SELECT 1 AS a, 2 AS "b""\", 4 AS aa, 5 AS "B") AS r;
SELECT ckpt.fingerprint_agg(r) = oracle(r) AS alone, ckpt.fingerprint_agg(ARRAY[r, ROW(n)]) = oracle(to_jsonb(ARRAY[r, ROW(n)])) AS listed
FROM generate_series(1, 10) AS n,
     LATERAL (SELECT CASE n % 5 WHEN 0 THEN ROW(n) WHEN 1 THEN ROW(n::text, n) WHEN 2 THEN ROW()
                                WHEN 3 THEN ROW(ROW(ROW(n), 1), 2) END) AS shapes (r);

-- Dropped columns, columns added with a default, and values that are compressed or stored out of line.
CREATE TABLE altered (a integer, gone text, b text, c jsonb, d integer[], e numeric);
INSERT INTO altered SELECT 1, 'x', repeat('ab', 100000), jsonb_agg(md5(n::text)), array_agg(n), repeat('7', 30000)::numeric
FROM generate_series(1, 2000) AS n;
ALTER TABLE altered DROP gone, ADD f text DEFAULT 'old';
INSERT INTO altered VALUES (2, 'b', '1', '{}', 1, 'new');
SELECT ckpt.fingerprint_agg(t) = oracle(t) AS rows, ckpt.fingerprint_agg(b) = oracle(b) AS b, ckpt.fingerprint_agg(c) = oracle(c) AS c,
       ckpt.fingerprint_agg(d) = oracle(d) AS d, ckpt.fingerprint_agg(e) = oracle(e) AS e
FROM altered AS t;

-- A stored row that is older than a column of its type, and PL/pgSQL's expanded arrays and rows.
CREATE TYPE part AS (a integer);
CREATE TABLE parts AS SELECT ROW(1)::part AS p;
ALTER TYPE part ADD ATTRIBUTE b text;
SELECT ckpt.fingerprint_agg(p) = oracle(p) FROM parts;
DO $$
DECLARE
    list text[] := '{a}';
    one part;
BEGIN
    list[3] := 'c';
    one.b := 'b';
    ASSERT (SELECT ckpt.fingerprint_agg(list) = oracle(list) AND ckpt.fingerprint_agg(one) = oracle(one));
END $$;

-- A type that is altered between two rows.
CREATE TYPE changing AS (a bigint);
CREATE FUNCTION changed(n integer) RETURNS record LANGUAGE plpgsql AS $$
DECLARE
    result record;
BEGIN
    IF n = 2 THEN
        ALTER TYPE changing ALTER ATTRIBUTE a TYPE text;
    END IF;
    EXECUTE format('SELECT %L::changing AS c', '(7)') INTO result;
    RETURN result;
END $$;
SELECT ckpt.fingerprint_agg(changed(n)) = oracle(doc)
FROM unnest('{1, 2}'::integer[], ARRAY['{"c": {"a": 7}}', '{"c": {"a": "7"}}']::jsonb[]) AS given (n, doc);

-- A cast to json may take fingerprints itself, in the middle of a long row, and may set what it likes.
CREATE TYPE mode AS ENUM ('hash', 'set', 'fail', 'null', 'nul');
CREATE FUNCTION mode_json(mode mode) RETURNS json LANGUAGE sql
RETURN CASE mode WHEN 'hash' THEN to_json((SELECT ckpt.fingerprint_agg(ROW(repeat('y', 20000), 'mode'::regtype)) || ckpt.fingerprint('1')))
                 WHEN 'set' THEN to_json(set_config('TimeZone', 'Asia/Tokyo', false))
                 WHEN 'fail' THEN to_json(mode::text::integer)
                 WHEN 'nul' THEN '"\u0000"' END;
CREATE CAST (mode AS json) WITH FUNCTION mode_json;
SELECT ckpt.fingerprint_agg(r) = oracle(r) FROM (SELECT repeat('x', 20000) AS a, 'hash'::mode AS b, 1 AS c) AS r;

-- The settings are the session's own: between two rows, afterwards, and after an error.
CREATE VIEW settings AS
    SELECT string_agg(concat_ws(' ', name, setting, source), ', ' ORDER BY name) AS listed,
           concat(now(), interval '1 day', 1 / 3::float8, 'a'::bytea, 'mode'::regtype) AS printed
    FROM pg_settings;
CREATE FUNCTION settings_now() RETURNS text LANGUAGE sql VOLATILE RETURN (SELECT s::text FROM settings AS s);
CREATE TYPE plain AS ENUM ();
CREATE FUNCTION no_label(integer) RETURNS plain LANGUAGE internal STRICT AS 'int4up';
BEGIN;
CALL unsettle();
SELECT settings_now() AS before \gset
SELECT ckpt.fingerprint_agg(ROW(interval '1 day', 'mode'::regtype, m)) IS NOT NULL AS hashed,
       bool_and(settings_now() = :'before') AS between_rows
FROM unnest('{hash, set, hash}'::mode[]) AS m \gset
\echo :hashed :between_rows
SELECT with_each('SELECT ckpt.fingerprint_agg(ROW(repeat(''x'', 20000), %L::mode))', 'fail', 'null', 'nul');
SELECT state_of('SELECT ckpt.fingerprint_agg(no_label(0))') AS output_fails;
SELECT settings_now() = :'before' AS afterwards;
COMMIT;

-- A temporary table does not change how a name is printed.
SELECT ckpt.fingerprint_agg('pg_class'::regclass) AS unshadowed \gset
CREATE TEMP TABLE pg_class ();
SELECT ckpt.fingerprint_agg('pg_catalog.pg_class'::regclass) = :'unshadowed';
DROP TABLE pg_temp.pg_class;

-- Plans
CREATE TABLE batch AS
    SELECT n, n % 1500 AS part, to_timestamp(n) AS at, n * interval '1 min' AS span, 'mode'::regtype AS type
    FROM generate_series(1, 3000) AS n;
ANALYZE batch;
SELECT oracle(b) AS whole FROM batch AS b \gset
CREATE TABLE by_part AS SELECT part, oracle(b) AS digest FROM batch AS b GROUP BY part;
CREATE FUNCTION plan_has(query text, pattern text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    plan json;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
    RETURN plan::text ~ pattern;
END $$;
CREATE VIEW grouped AS SELECT part, ckpt.fingerprint_agg(b) AS digest FROM batch AS b GROUP BY part;

SELECT ckpt.fingerprint_agg(b ORDER BY md5(n::text)) = :'whole' AS shuffled, ckpt.fingerprint_agg(DISTINCT b) = :'whole' AS distinct
FROM batch AS b;
SELECT count(*) FROM (SELECT part, ckpt.fingerprint_agg(b) FROM batch AS b GROUP BY ROLLUP (part)) AS r (part, digest)
WHERE (part, digest) IN (TABLE by_part) OR digest = :'whole';

-- A hash table that spills to disk.
BEGIN;
SET LOCAL work_mem = '64kB';
SET LOCAL enable_sort = off;
SELECT plan_has('TABLE grouped', '"Disk Usage": [1-9]') AS spills, count(*) FROM grouped NATURAL JOIN by_part;
COMMIT;

-- Parallel workers, with rows and without.
BEGIN;
CALL unsettle();
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL parallel_leader_participation = off;
SELECT plan_has('SELECT fingerprint_agg(b) FROM batch AS b', '"Partial"') AS whole, plan_has('TABLE grouped', '"Partial"') AS grouped;
SELECT fingerprint_agg(b) = :'whole' AS whole,
       fingerprint_agg(b) FILTER (WHERE n < 0) = sha256(decode(repeat('00', 40), 'hex')) AS no_rows
FROM batch AS b;
SELECT count(*) FROM grouped NATURAL JOIN by_part;
COMMIT;

-- Windows: frames that grow, that slide, that are empty at times, and that have a hole.
SELECT count(*) FILTER (WHERE growing AND sliding AND ahead AND holed) FROM (
    SELECT ckpt.fingerprint_agg(v) OVER growing = oracle(v) OVER growing AS growing,
           ckpt.fingerprint_agg(v) OVER sliding = oracle(v) OVER sliding AS sliding,
           ckpt.fingerprint_agg(v) OVER ahead = oracle(v) OVER ahead AS ahead,
           ckpt.fingerprint_agg(v) OVER holed = oracle(v) OVER holed AS holed
    FROM (SELECT n, CASE WHEN n % 7 > 0 THEN b END AS v FROM batch AS b WHERE n <= 60) AS some_null
    WINDOW growing AS (PARTITION BY n % 2 ORDER BY n), sliding AS (growing ROWS 3 PRECEDING),
           ahead AS (growing ROWS BETWEEN 2 FOLLOWING AND 4 FOLLOWING),
           holed AS (growing ROWS 3 PRECEDING EXCLUDE CURRENT ROW)) AS frames;

-- Arrays nest through domains, and rows through records. Both are refused when the stack runs out.
CREATE DOMAIN level0 AS integer;
CREATE TABLE deep0 AS SELECT 1::level0 AS v;
DO $$
DECLARE
    value text := 'v';
BEGIN
    FOR n IN 1 .. 400 LOOP
        EXECUTE format('CREATE DOMAIN level%s AS level%s[]', n, n - 1);
        value := format('ARRAY[[[[[[%s]]]]]]::level%s', value, n);
        IF n % 20 = 0 THEN
            EXECUTE format('CREATE TABLE deep%s AS SELECT %s AS v FROM deep%s', n, value, n - 20);
            value := 'v';
        END IF;
    END LOOP;
END $$;
CREATE VIEW deep_rows AS
    WITH RECURSIVE nested (n, v) AS (SELECT 1, ROW(1) UNION ALL SELECT n + 1, ROW(v) FROM nested WHERE n < 1500)
    SELECT ckpt.fingerprint_agg(v) FROM nested WHERE n = 1500;
SELECT outcomes('SELECT ckpt.fingerprint_agg(v) FROM deep400', 'TABLE deep_rows');
SET max_stack_depth = '100kB';
SELECT outcomes('SELECT ckpt.fingerprint_agg(v) FROM deep400', 'TABLE deep_rows');
