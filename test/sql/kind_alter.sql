-- kind_alter and kind_validate, in one connection.
\i test/lib/helpers.sql
\i test/lib/compact.sql
\pset tuples_only on
CREATE SCHEMA ml;
CALL ckpt.kind_create('ml.n', '{"maximum": 10}');
CREATE VIEW state AS SELECT schema, validated FROM ckpt.user_kinds WHERE kind = 'ml.n';
CREATE TABLE plain (doc ml.n);
CREATE VIEW shown AS TABLE plain;
INSERT INTO plain VALUES ('9'), (NULL);
PREPARE put AS INSERT INTO plain VALUES ('15');
PREPARE verdict AS SELECT ckpt.is_valid('ml.n', '15');
SELECT outcomes('EXECUTE put');
EXECUTE verdict;

-- The type, the table's file and the view stay.
SELECT 'ml.n'::regtype::oid AS type, pg_relation_filenode('plain') AS file \gset
CALL ckpt.kind_alter('ml.n', '{"maximum": 20}');
EXECUTE put;
EXECUTE verdict;
SELECT 'ml.n'::regtype::oid = :type, pg_relation_filenode('plain') = :file, count(*), (SELECT state FROM state) FROM shown;

-- A stored row that breaks the new schema: nothing changes.
SELECT report_of($$CALL ckpt.kind_alter('ml.n', '{"maximum": 12}')$$);
TABLE state;

-- Without validation, only new values are checked.
CALL ckpt.kind_alter('ml.n', '{"maximum": 12}', validate => false);
TABLE state;
SELECT outcomes('EXECUTE put', 'INSERT INTO plain TABLE plain', $$CALL ckpt.kind_alter('ml.n', '{"maximum": 12}')$$);
SELECT report_of($$CALL ckpt.kind_validate('ml.n')$$);
UPDATE plain SET doc = '12' WHERE NOT ckpt.is_valid('ml.n', doc);
CALL ckpt.kind_validate('ml.n');
TABLE state;
BEGIN;
CALL ckpt.kind_validate('ml.n');
SELECT count(*) AS locks_kept FROM pg_locks WHERE relation = 'plain'::regclass AND pid = pg_backend_pid();
COMMIT;
TRUNCATE plain;

-- Wherever a value can lie. Each place gets a 12 and then a 1, and the schema is tightened to 11.
CREATE DOMAIN ml.over AS ml.n;
CREATE DOMAIN ml.many AS ml.over[];
CREATE TYPE ml.pair AS (gone integer, n integer, docs ml.many);
ALTER TYPE ml.pair DROP ATTRIBUTE gone;
CREATE TYPE ml.span AS RANGE (subtype = ml.n);
CREATE FUNCTION tightened(making text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    value integer;
    states text[];
BEGIN
    FOREACH value IN ARRAY '{12, 1}'::integer[] LOOP
        BEGIN
            EXECUTE replace(making, '@', value::text);
            states := states || (SELECT outcomes($q$CALL ckpt.kind_alter('ml.n', '{"maximum": 11}')$q$));
            RAISE SQLSTATE 'UNDO0';
        EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
        END;
    END LOOP;
    RETURN array_to_string(states, '; then ');
END $$;
SELECT tightened(making) FROM unnest(ARRAY[
    $$CREATE TABLE in_array AS SELECT '{{0, NULL}, {0, @}}'::ml.n[]$$,
    $$CREATE UNLOGGED TABLE in_domain AS SELECT '0'::ml.n, '@'::ml.over$$,
    $$CREATE TABLE in_record AS SELECT ARRAY[NULL, (1, NULL), (1, '{0, @}')]::ml.pair[]$$,
    $$CREATE TABLE in_row AS SELECT ROW('@')::plain, NULL::shown$$,
    $$CREATE TABLE in_view_row AS SELECT ROW('@')::shown$$,
    $$CREATE TABLE parent (doc ml.n, p integer) PARTITION BY LIST (p); CREATE TABLE part (p integer, doc ml.n);
      ALTER TABLE parent ATTACH PARTITION part DEFAULT; INSERT INTO parent VALUES ('@', 1)$$,
    $$CREATE TABLE child () INHERITS (plain); INSERT INTO child VALUES ('@')$$,
    $$INSERT INTO plain VALUES ('@'); CREATE MATERIALIZED VIEW kept AS TABLE plain; DELETE FROM plain$$,
    $$CREATE TABLE added AS SELECT 1; ALTER TABLE added ADD docs ml.n[] DEFAULT '{@}'; ALTER TABLE added ALTER docs DROP DEFAULT$$,
    $$CREATE TABLE with_default (docs ml.n[] DEFAULT '{@}')$$,
    $$CREATE TABLE dropped AS SELECT '@'::ml.n AS doc; ALTER TABLE dropped DROP doc$$,
    $$CREATE TABLE in_range AS SELECT '[0,@]'::ml.span$$]) AS making;

-- A prepared literal is checked again.
CREATE TABLE lists (docs ml.n[]);
PREPARE put_list AS INSERT INTO lists VALUES ('{12}');
CALL ckpt.kind_alter('ml.n', '{"maximum": 11}');
SELECT outcomes('EXECUTE put_list');

-- In a transaction block it commits nothing, and only the call that checks the rows itself can validate.
BEGIN;
CALL ckpt.kind_alter('ml.n', '{"maximum": 5}');
TABLE state;
CALL ckpt.kind_alter('ml.n', '{"maximum": 4}', validate => false);
SELECT outcomes($$CALL ckpt.kind_validate('ml.n')$$);
ROLLBACK;
DO $$ BEGIN CALL ckpt.kind_alter('ml.n', '{"maximum": 3}'); ROLLBACK; END $$;
TABLE state;
DO $$ BEGIN CALL ckpt.kind_alter('ml.n', '{"maximum": 10}'); END $$;
TABLE state;

-- What the call leaves out stays as it was.
CALL ckpt.kind_create('ml.day', '{"a": {"$ref": "urn:day"}}', '{"urn:day": {"format": "date"}}', '07', false, '#/a');
CALL ckpt.kind_alter('ml.day', '{"a": {"items": {"$ref": "urn:day"}}}');
SELECT * FROM ckpt.user_kinds WHERE kind = 'ml.day';
CALL ckpt.kind_alter('ml.day', '{"format": "date"}', '{}', '2020-12', true, '#');
SELECT * FROM ckpt.user_kinds WHERE kind = 'ml.day';

-- A kind as 0.2.0 made it keeps its verdicts, until it is altered.
\set old '{"requierd": ["a"], "properties": {"at": {"format": "date"}, "n": {"$ref": "../n.json"}}, "openapi": "3.0.3"}'
\set refs '{"n.json": {"type": "integer", "nullable": true}}'
CREATE DOMAIN ml.old AS jsonb CONSTRAINT "ml.old" CHECK (ckpt.assert_kind(:'old', VALUE, :'refs', '2020-12', false, 'ml.old'));
CALL ckpt.kind_create('ml.old', :'old', :'refs');
CALL ckpt.kind_validate('ml.old');
SELECT with_each('SELECT %L::ml.old', '{"at": "banana", "n": 1}', '{"n": null}');
SELECT outcomes(format($$CALL ckpt.kind_create('ml.old', %L, %L, formats => true)$$, :'old', :'refs'),
                format($$CALL ckpt.kind_alter('ml.old', %L)$$, :'old'));
CALL ckpt.kind_alter('ml.old', '{"required": ["a"]}');
SELECT with_each('SELECT %L::ml.old', '{"a": 1}', '{}');

-- Refusals
SELECT * FROM with_each_null('ckpt.kind_alter', 'ml.n', '{}', '{}', '07', 'false', '#', 'true', 'true');
SELECT outcomes($$CALL ckpt.kind_alter('ml.absent', '{}')$$, $$CALL ckpt.kind_alter('cut', '{}')$$,
                $$CALL ckpt.kind_alter('ml.over', '{}')$$, $$CALL ckpt.kind_alter('ml.n', '{"maximun": 1}')$$,
                $$CALL ckpt.kind_alter('ml.n', '{"maximum": "1"}', lint => false)$$,
                $$CALL ckpt.kind_validate(NULL)$$, $$CALL ckpt.kind_validate('public.plain')$$);
BEGIN READ ONLY;
SELECT outcomes($$CALL ckpt.kind_alter('ml.n', '{}')$$, $$CALL ckpt.kind_validate('ml.n')$$);
ROLLBACK;
SELECT with_each('SELECT %L::ckpt.kind_spec', '{}', '{"schema": {}, "refs": {}, "draft": "05", "formats": true}',
                 '{"schema": {}, "refs": {}, "draft": "07", "formats": true, "root": 1}');

-- Both need the kind's owner, who needs no right to the tables and learns no value.
CREATE ROLE regress_alter_owner;
GRANT USAGE ON SCHEMA ml TO regress_alter_owner;
INSERT INTO plain VALUES ('7');
ALTER TABLE plain ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
SET ROLE regress_alter_owner;
SELECT outcomes($$CALL ckpt.kind_alter('ml.n', '{}')$$, $$CALL ckpt.kind_validate('ml.n')$$);
RESET ROLE;
ALTER DOMAIN ml.n OWNER TO regress_alter_owner;
SET ROLE regress_alter_owner;
CALL ckpt.kind_alter('ml.n', '{"maximum": 6}', validate => false);
SELECT outcomes($$CALL ckpt.kind_validate('ml.n')$$);
RESET ROLE;
REASSIGN OWNED BY regress_alter_owner TO CURRENT_USER;
DROP OWNED BY regress_alter_owner;
DROP ROLE regress_alter_owner;
