\i test/lib/helpers.sql
\i test/lib/terse.sql
CREATE FUNCTION progress() RETURNS boolean RETURN ckpt.item_claim('kafka/g/0', gen_random_uuid()::text);
CREATE VIEW kept AS SELECT left(origin, 9), sqlstate, encode(record, 'escape') FROM ckpt.rejects ORDER BY reject_id;
CREATE TABLE t (id integer PRIMARY KEY CONSTRAINT small CHECK (id < 5));
CREATE FUNCTION load(records bytea[], origins text[]) RETURNS text
RETURN (SELECT ckpt.ingest('kafka/g/', 't', records, origins, max_rejects => 9)::text WHERE progress());

-- A record is known by its origin, however long, and its bytes. One without an origin is always new.
\set records ARRAY['''{"id":5}''','''{"id":6}''',NULL,'''''','''?''']::bytea[]
\set origins ARRAY['''t/1''',repeat('''o''',9000),'''t/3''','''t/3''',NULL]
SELECT load(:records, :origins);
SELECT array_agg(reject_id ORDER BY reject_id) AS ids FROM ckpt.rejects \gset
SELECT load(:records, :origins);
TABLE kept;

-- Once it loads, its reject goes. Other bytes at that origin leave it. A reject that stays shows its latest cause.
ALTER TABLE t DROP CONSTRAINT small;
SELECT load(ARRAY['{"id": 5}']::bytea[], '{t/1}');
SELECT load((:records)[1:2], (:origins)[1:2]);
TABLE kept;
SELECT reject_id = (:'ids'::bigint[])[1] FROM ckpt.rejects WHERE origin = 't/1';

-- The same among more rejects than a small call reads, and for a record that comes twice in one call.
SELECT count(ckpt.reject_put('kafka/g/', 'f:' || n, convert_to(format('{"id": %s}', n), 'UTF8'), 'P0001', 'no'))
FROM generate_series(100, 199) AS n WHERE progress();
SELECT ckpt.ingest_lines('kafka/g/', 't', '{"id": 190}', 'f', 190) WHERE progress();
SELECT count(*), count(DISTINCT reject_id) FROM ckpt.rejects WHERE origin LIKE 'f:%';
CREATE TABLE tree (id integer PRIMARY KEY, parent integer REFERENCES tree);
SELECT ckpt.ingest('kafka/g/0', 'tree', ARRAY['{"id": 2, "parent": 1}', '{"id": 1}', '{"id": 2, "parent": 1}', '{"id": 1}']::bytea[],
                   '{b,a,b,a}', max_rejects => 9) WHERE progress();
SELECT origin, sqlstate FROM ckpt.rejects WHERE key = 'kafka/g/0';

-- reject_put needs progress as ingest does.
SELECT ckpt.reject_put('kafka/g/', 'x', '', '22000', 'no');
SELECT with_each($$SELECT ckpt.reject_put('kafka/g/', 'x', '', %L, 'no')$$, '2200', '22p02', '220000');
SELECT * FROM with_each_null('ckpt.reject_put', 'k', 'x', '', '22000', 'no');
SELECT * FROM with_each_null('ckpt.reject_remove', 'k', '{}');

-- reject_remove takes all or none, and is the progress that lets a mended record in. No id is given again.
SELECT max(reject_id) AS last FROM ckpt.rejects WHERE key = 'kafka/g/' \gset
SELECT state_of(format($$SELECT ckpt.reject_remove('kafka/g/', %L)$$, ids))
FROM (VALUES (:'ids'), ('{NULL}'), ('{}')) AS t (ids);
SELECT count(*) FROM ckpt.rejects;
BEGIN;
SELECT ckpt.reject_remove('kafka/g/', ARRAY[:last, :last]);
SELECT ckpt.ingest_lines('kafka/g/', 't', E'{"id": 199}\n?', max_rejects => 1);
COMMIT;
SELECT state_of(format($$SELECT ckpt.reject_remove('kafka/g/', '{%s}')$$, :last));
SELECT ckpt.ingest_lines('kafka/g/', 't', '{"id": 200}') WHERE ckpt.reject_remove('kafka/g/', '{}') = 0;

-- A record and its message can quote anything, so they need write.
CREATE ROLE regress_rejects_reader;
SET ROLE regress_rejects_reader;
SELECT count(*) FROM ckpt.rejects;
RESET ROLE;
CALL ckpt.grant_access('regress_rejects_reader', 'read', 'kafka/');
CALL ckpt.grant_access('regress_rejects_reader', 'write', 'kafka/g/0');
SET ROLE regress_rejects_reader;
SELECT key, count(*), count(message), count(record) FROM ckpt.rejects GROUP BY key ORDER BY key;
SELECT outcomes($$SELECT ckpt.reject_put('kafka/g/', 'x', '', '22000', 'no')$$, $$SELECT ckpt.reject_remove('kafka/g/0', '{}')$$,
                $$CALL ckpt.key_drop('kafka/g/')$$);
RESET ROLE;
CALL ckpt.revoke_access('regress_rejects_reader', 'kafka/');
DROP ROLE regress_rejects_reader;

-- prune leaves rejects. key_drop removes them, also from a key that has nothing else, and creates none.
SELECT count(*) FROM ckpt.prune('0');
CALL ckpt.key_drop('kafka/g/0');
SELECT key, count(*) FROM ckpt.rejects GROUP BY key;
CALL ckpt.key_drop('kafka/g/');
CALL ckpt.key_drop('kafka/g/');
SELECT (SELECT count(*) FROM ckpt.rejects), (SELECT count(*) FROM ckpt.key_data WHERE key = 'kafka/g/');
SELECT event, detail FROM ckpt.events WHERE key = 'kafka/g/';
