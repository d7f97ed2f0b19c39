\i test/lib/helpers.sql
\i test/lib/terse.sql
CREATE FUNCTION progress(key text DEFAULT 'shop/files') RETURNS boolean
RETURN ckpt.item_claim(key, gen_random_uuid()::text);
CREATE VIEW causes AS
    SELECT origin, sqlstate, replace(message, E'\n', ' / ') AS message, encode(record, 'escape') AS record
    FROM ckpt.rejects ORDER BY reject_id;

-- Fields go to their columns, and a column without a field gets its default. JSON's null is NULL.
CREATE TABLE orders (id integer PRIMARY KEY, total numeric(6, 2) CHECK (total >= 0), state text DEFAULT 'new');
SELECT ckpt.ingest('shop/files', 'orders', ARRAY['{"id": 1, "total": 9.999}', '{"state": null, "id": "2"}']::bytea[])
WHERE progress();
TABLE orders;

-- Each sort of bad record. Lines count from first_line, with the blank ones.
\set lines '\\357\\273\\277{"id": 3}\r\n\n \t\r\n{"id": 4,}\r\n{"id": 1}\n{"id": "x"}\n{"id": 5, "total": -1}\n{}\n[5]\n'
\set lines :lines '{"id": 5, "colour": 1}\n{"id": 5, "state": "\\\\u0000"}\n{"id": 5, "state": "\\377"}\n{"id": 1e999999}\n{"id": 5}\n{"id": 5'
SELECT (ckpt.ingest_lines('shop/files', 'orders', :'lines', 'a.jsonl', 11, max_rejects => 11)).* WHERE progress();
SELECT id FROM orders ORDER BY id;
TABLE causes;

-- With one too many, the error is the first one's, though the parser found another before the table found this.
SELECT report_of($$SELECT ckpt.ingest_lines('shop/files', 'orders', E'{"id": 6}\n{"id": 1}\n?\n?', 'b.jsonl', max_rejects => 2)$$);
SELECT outcomes($$SELECT ckpt.ingest_lines('shop/files', 'orders', E'\n?')$$,
                $$SELECT ckpt.ingest('shop/files', 'orders', ARRAY['{"id": 6}', NULL]::bytea[])$$);
SELECT count(*) FROM orders WHERE id = 6;

-- Without progress on a covered key, nothing commits. With no record, none is needed.
SELECT ckpt.ingest_lines('shop/files', 'orders', '{"id": 6}');
SELECT ckpt.ingest_lines('shop/files', 'orders', '?', max_rejects => 1) WHERE progress('shop/files2');
SELECT ckpt.ingest_lines('shop/', 'orders', '{"id": 6}') WHERE progress();
SELECT ckpt.ingest_lines('idle', 'orders', E'\n'), ckpt.ingest('idle', 'orders', '{}');
SELECT key FROM ckpt.status ORDER BY key;

-- A guard on the table makes its own demand.
CALL ckpt.table_guard('orders', 'shop/files');
SELECT ckpt.ingest_lines('other', 'orders', '{"id": 7}') WHERE progress('other');
SELECT ckpt.ingest_lines('other', 'orders', '{"id": 7}', on_conflict => 'ignore') WHERE progress('other');

-- A whole number may have a point, as a float prints it, unless it is so large that a float has lost digits.
BEGIN;
CREATE TABLE whole (s smallint, i integer, b bigint);
SELECT ckpt.ingest('whole', 'whole', ARRAY['{"s": -32768.0, "i": 10000.00, "b": 9007199254740991.0}', '{"i": -0.0}',
                                           '{"b": -9223372036854775808}', '{"s": 32768.0}', '{"i": 1.5}', '{"i": "1.0"}',
                                           '{"b": 9007199254740992.0}']::bytea[], max_rejects => 9);
TABLE whole;
SELECT sqlstate, encode(record, 'escape') FROM ckpt.rejects WHERE key = 'whole' ORDER BY reject_id;
ROLLBACK;

-- on_conflict and extra_fields
SELECT ckpt.ingest_lines('shop/files', 'orders', E'{"id": 1, "total": 0}\n{"id": 7, "colour": 1}', on_conflict => 'ignore',
                         extra_fields => 'ignore') WHERE progress();
SELECT ckpt.ingest_lines('shop/files', 'orders', E'{"id": 1, "state": "paid"}\n{"id": 1, "state": "sent"}\n{"id": 7}',
                         on_conflict => 'update') WHERE progress();
SELECT * FROM orders WHERE id IN (1, 7) ORDER BY id;

-- A document goes into a kind, whose other constraints count too, also one that is NOT VALID.
CALL ckpt.kind_create('public.event', '{"required": ["n"]}');
ALTER DOMAIN event ADD CONSTRAINT small CHECK (VALUE -> 'n' < '10') NOT VALID;
CREATE TABLE "Events; --" (id bigint GENERATED ALWAYS AS IDENTITY, "the doc" event,
                           n integer GENERATED ALWAYS AS (("the doc" ->> 'n')::integer) STORED UNIQUE);
SELECT ckpt.ingest_lines('shop/files', '"Events; --"', E'{"n": 1}\n{}\n{"n": 10}\n{"n": 0.5}\n{"n": 1}', way, doc_column => 'the doc',
                         on_conflict => way, max_rejects => 9)
FROM unnest(ARRAY['reject', 'ignore']) AS way WHERE progress();
SELECT "the doc", n FROM "Events; --";
SELECT origin, sqlstate FROM causes WHERE origin NOT LIKE 'a.%';

-- What is wrong with the table, the rights or the call is no bad record.
CREATE TABLE parts (id integer) PARTITION BY LIST (id);
CREATE TABLE part PARTITION OF parts FOR VALUES IN (1);
CREATE TABLE numbered (n smallserial, id integer);
SELECT setval('numbered_n_seq', 32767);
CREATE TABLE unlucky (id integer);
CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE USING ERRCODE = NEW.id::text || 'P01'; END $$;
CREATE TRIGGER fail BEFORE INSERT ON unlucky FOR EACH ROW EXECUTE FUNCTION fail();
CREATE SEQUENCE counter;
SELECT outcomes(format($$SELECT ckpt.ingest_lines('shop/files', %L, '{"id": %s}', max_rejects => 9) WHERE progress()$$, target, id))
FROM (VALUES ('parts', 2), ('numbered', 1), ('unlucky', 40), ('unlucky', 57), ('unlucky', 54),
             ('counter', 1), ('0', 1)) AS t (target, id);
SELECT outcomes(format($$SELECT ckpt.ingest_lines('shop/files', 'parts', '', %s)$$, option))
FROM unnest(ARRAY[$$doc_column => 'doc'$$, $$doc_column => 'id'$$, $$on_conflict => 'update'$$, $$on_conflict => 'skip'$$,
                  $$extra_fields => 'keep'$$, 'max_rejects => -1', 'first_line => 0']) AS option;
SELECT outcomes($$SELECT ckpt.ingest('shop/files', 'parts', '{a,b}', '{one}')$$);
SELECT * FROM with_each_null('ckpt.ingest', 'k', 'parts', '{}', '{}', NULL, 'reject', 'reject', '0');
SELECT * FROM with_each_null('ckpt.ingest_lines', 'k', 'parts', '', 'a', '1', NULL, 'reject', 'reject', '0');
BEGIN READ ONLY;
SELECT ckpt.ingest_lines('shop/files', 'parts', '');
ROLLBACK;

-- A record that passes a limit on one row is bad, and its neighbours load.
CREATE FUNCTION around(target regclass, line text, on_conflict text DEFAULT 'reject') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    SELECT ckpt.ingest_lines('around', target, convert_to(repeat(E'{}\n', 5) || line || E'\n{}', 'UTF8'), 'line',
                             on_conflict => around.on_conflict, max_rejects => 1) INTO result;
    EXECUTE format('SELECT concat_ws($1, $2, count(*)) FROM %s', target) INTO result USING ' ', result;
    SELECT concat_ws(' ', result, origin, sqlstate) INTO result FROM ckpt.rejects WHERE key = 'around';
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN RETURN result;
END $$;
CALL ckpt.kind_create('public.slow', '{"pattern": "^(a+)+\\1$"}');
CREATE TABLE limited (b text UNIQUE, gin text[], brin text, spgist text, plain text, list integer[], kind slow,
                      checked jsonb CHECK (ckpt.matches_schema('{"pattern": "^(a+)+\\1$"}', checked)));
CREATE INDEX ON limited USING gin (gin) WITH (fastupdate = off);
CREATE INDEX ON limited USING brin (brin);
CREATE INDEX ON limited USING spgist (spgist) INCLUDE (spgist);
ALTER TABLE limited ALTER plain SET STORAGE PLAIN;
SELECT field, around('limited', line), around('limited', line, 'ignore')
FROM (SELECT string_agg(md5(n::text), '') AS long FROM generate_series(1, 400) AS n) AS t,
     LATERAL (VALUES ('b', to_jsonb(left(long, 3200))), ('b', to_jsonb(long)), ('gin', to_jsonb(ARRAY[left(long, 3200)])),
                     ('brin', to_jsonb(long)), ('spgist', to_jsonb(long)), ('plain', to_jsonb(long)), ('list', '[[[[[[[1]]]]]]]'),
                     ('kind', to_jsonb(repeat('a', 60) || 'b')), ('checked', to_jsonb(repeat('a', 60) || 'b'))) AS v (field, value),
     CAST(jsonb_build_object(field, value) AS text) AS line;
DO $$ BEGIN
    EXECUTE format('CREATE TABLE ruled (doc jsonb CHECK (ckpt.matches_schema(%L, doc)))', jsonb_build_object('x-ckpt-rules',
        jsonb_build_array(jsonb_build_object('code', 'c', 'check', '$' || repeat('[0 to 0, 0, 0, 0]', 20) || ' == 2'))));
END $$;
SELECT around('ruled', '{"doc": 1}');

-- So is one with a field that its column cannot take. A generated doc_column is the caller's mistake.
CREATE TABLE choosy (id integer GENERATED ALWAYS AS IDENTITY, doc jsonb GENERATED ALWAYS AS ('1') STORED, words tsvector);
SELECT line, around('choosy', line) FROM unnest(ARRAY['{"id": 1}', '{"doc": 1}', $${"words": "'"}$$]) AS line;
SELECT outcomes($$SELECT ckpt.ingest_lines('shop/files', 'choosy', '1', doc_column => 'doc', max_rejects => 9)$$);

-- A view's column is as choosy as the one behind it, unless a trigger or a rule takes the row.
CREATE VIEW inner_view AS SELECT words, id AS number, doc, length(words) AS computed FROM choosy;
CREATE VIEW outer_view AS SELECT computed, doc, number, words FROM inner_view;
SELECT line, around('outer_view', line)
FROM unnest(ARRAY['{"number": 1}', '{"doc": 1}', '{"computed": 1}']) AS line;
SELECT outcomes($$SELECT ckpt.ingest_lines('shop/files', 'outer_view', '1', doc_column => 'doc', max_rejects => 9)$$);
CREATE RULE divert AS ON INSERT TO inner_view DO INSTEAD NOTHING;
SELECT ckpt.ingest_lines('shop/files', 'outer_view', '{"number": 1, "computed": 1}') WHERE progress();
DROP RULE divert ON inner_view;
CREATE FUNCTION swallow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;
CREATE TRIGGER swallow INSTEAD OF INSERT ON inner_view FOR EACH ROW EXECUTE FUNCTION swallow();
SELECT ckpt.ingest_lines('shop/files', 'outer_view', '{"number": 1, "computed": 1}') WHERE progress();

-- A default that fails is the table's fault, though a record could cause the same error.
CREATE SEQUENCE wide START 2147483648;
CREATE TABLE outgrown (n integer DEFAULT nextval('wide'), id integer CHECK (id * id > 0));
SELECT outcomes(format($$SELECT ckpt.ingest_lines('shop/files', 'outgrown', '{}', on_conflict => %L, max_rejects => 9)$$, way))
FROM unnest(ARRAY['reject', 'ignore']) AS way;
ALTER SEQUENCE wide RESTART 1;
SELECT around('outgrown', '{"id": 99999}', way) FROM unnest(ARRAY['reject', 'ignore']) AS way;

-- It writes with the caller's rights.
CREATE ROLE regress_ingest_worker;
CALL ckpt.grant_access('regress_ingest_worker', 'write', 'shop/files');
CREATE TABLE closed (id integer, note text);
CREATE TABLE narrow (LIKE closed);
CREATE TABLE tenants (LIKE closed);
CREATE TABLE counted (n serial, LIKE closed);
GRANT INSERT (id) ON narrow TO regress_ingest_worker;
GRANT INSERT ON tenants, counted TO regress_ingest_worker;
ALTER TABLE tenants ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON tenants USING (id = 1);
SET ROLE regress_ingest_worker;
SELECT outcomes(format($$SELECT ckpt.ingest_lines(%L, %L, %L, max_rejects => 9) WHERE progress()$$, key, target, line))
FROM (VALUES ('shop/files', 'closed', '?'), ('shop/files', 'narrow', '{"id": 1}'), ('shop/files', 'narrow', '{"note": ""}'),
             ('shop/files', 'tenants', '{"id": 1}'), ('shop/files', 'tenants', '{"id": 2}'), ('shop/files', 'counted', '{}'),
             ('shop/', 'tenants', '{"id": 1}')) AS t (key, target, line);
RESET ROLE;
SELECT count(*) FROM ckpt.rejects;
CALL ckpt.revoke_access('regress_ingest_worker', 'shop/files');
DROP OWNED BY regress_ingest_worker;
DROP ROLE regress_ingest_worker;
