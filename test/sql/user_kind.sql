-- kind_create, and a user's kind as a column type and in every call that takes a kind.
\i test/lib/helpers.sql
\i test/lib/compact.sql
\pset tuples_only on
CREATE SCHEMA ml;
\set schema '{"type": "object", "required": ["step", "shards"], "properties": {"step": {"type": "integer"}}}'
\set good '{"step": 3, "shards": []}'
CALL ckpt.kind_create('ml.checkpoint', :'schema');
TABLE ckpt.user_kinds;
SELECT count(*) FROM ckpt.kinds;

-- By name
SELECT ckpt.is_valid('ml.checkpoint', :'good'), ckpt.is_valid('ml.checkpoint', '{}'),
       ckpt.is_valid('ml.checkpoint', NULL), ckpt.assert_valid('ml.checkpoint', :'good');
SELECT path, code FROM ckpt.violations('ml.checkpoint', '{"step": "3"}') ORDER BY 1;
SELECT outcomes($$SELECT ckpt.assert_valid('ML.Checkpoint', '{}')$$);
SELECT ckpt.json_schema('ml.checkpoint')::text = :'schema'::jsonb::text;
SELECT seq FROM ckpt.chain_append('k', :'good', 'ml.checkpoint');
SELECT outcomes($$SELECT ckpt.chain_append('k', '{"step": 4}', 'ml.checkpoint')$$);
CREATE TABLE watched (doc jsonb);
CREATE TRIGGER valid BEFORE INSERT ON watched FOR EACH ROW EXECUTE FUNCTION ckpt.reject_invalid('doc', 'ml.checkpoint');
SELECT with_each('INSERT INTO watched VALUES (%L)', :'good', NULL, '{}');

-- The kind may change from row to row.
CALL ckpt.kind_create('ml.list', '{"type": "array"}');
SELECT kind, ckpt.is_valid(kind, '[]')
FROM unnest('{ml.list, ml.checkpoint, cut, ml.list, ml.list, offsets}'::text[]) AS kind;

-- As a column: SQL's NULL passes, and JSON's null is a document like any other.
CREATE DOMAIN ml.required_checkpoint AS ml.checkpoint NOT NULL;
CREATE TYPE ml.pair AS (n integer, doc ml.checkpoint);
CREATE TABLE ml.runs (doc ml.checkpoint, docs ml.checkpoint[], pair ml.pair, needed ml.required_checkpoint DEFAULT :'good');
SELECT with_each('INSERT INTO ml.runs (doc) VALUES (%L)', :'good', NULL, 'null', '{"step": 0.5}');
SELECT with_each('INSERT INTO ml.runs (docs) VALUES (ARRAY[%L::jsonb])', :'good', NULL, '{}');
SELECT with_each('INSERT INTO ml.runs (docs) VALUES (%L)', ARRAY[:'good']::text, '{"{}"}');
SELECT with_each('INSERT INTO ml.runs (pair) VALUES (ROW(1, %L))', :'good', '{}');
SELECT with_each('INSERT INTO ml.runs (needed) VALUES (%L)', :'good', NULL, '{}');
SELECT outcomes($$UPDATE ml.runs SET doc = doc - 'step'$$, $$UPDATE ml.runs SET doc['step'] = '"x"' WHERE doc IS NOT NULL$$,
                $$ALTER TABLE watched ALTER doc TYPE ml.list$$);
\set VERBOSITY sqlstate
COPY ml.runs (doc) FROM STDIN;
{"step": 1, "shards": []}
{"step": 2}
\.
\set VERBOSITY default

-- The error has a line for each fault, and the fields of PostgreSQL's own error for a domain.
CREATE FUNCTION refusal(type text, doc jsonb) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    detail text;
    schema text;
    datatype text;
BEGIN
    EXECUTE format('SELECT $1::%s', type) USING doc;
    RETURN 'accepted';
EXCEPTION WHEN check_violation THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, schema = SCHEMA_NAME, datatype = PG_DATATYPE_NAME;
    RETURN concat_ws(' | ', SQLERRM, schema, datatype,
                     (SELECT string_agg(split_part(line, ':', 1), ' ' ORDER BY line) FROM string_to_table(detail, E'\n') AS line));
END $$;
SELECT refusal('ml.checkpoint', '{"step": 0.5}');

-- It names the kind as it is called now, also once its first name is another kind's.
DROP TRIGGER valid ON watched;
ALTER DOMAIN ml.checkpoint RENAME TO old;
SELECT refusal('ml.old', '{}');
CALL ckpt.kind_create('ml.checkpoint', '{"required": ["epoch"]}');
ALTER DOMAIN ml.old SET SCHEMA public;
SELECT refusal('public.old', '{}'), refusal('ml.checkpoint', '{}');

-- The same again does nothing, and anything else under the name is refused.
CALL ckpt.kind_create('public.old', :'schema');
CALL ckpt.kind_create('ML . "list"', '{ "type" : "array" }', '{}', '2020-12', true, '#');
SELECT outcomes($$CALL ckpt.kind_create('ml.list', '{"type": "object"}')$$,
                $$CALL ckpt.kind_create('ml.list', '{"type": "array"}', '{"urn:a": true}')$$,
                $$CALL ckpt.kind_create('ml.list', '{"type": "array"}', draft => '07')$$,
                $$CALL ckpt.kind_create('ml.list', '{"type": "array"}', formats => false)$$,
                $$CALL ckpt.kind_create('ml.list', '{"type": "array"}', root => '#/$defs/a')$$,
                $$CALL ckpt.kind_create('ml.runs', '{}')$$,
                $$CALL ckpt.kind_create('ml.required_checkpoint', '{}')$$,
                $$CALL ckpt.kind_create('ml._list', '{}')$$);

-- refs, draft and formats stay with the kind.
CALL ckpt.kind_create('ml.day', '{"$ref": "urn:day", "maxLength": 1}', '{"urn:day": {"format": "date"}}', '07', true);
SELECT * FROM ckpt.user_kinds WHERE kind = 'ml.day';
SELECT ckpt.is_valid('ml.day', '"2026-02-28"'), ckpt.is_valid('ml.day', '"2026-02-30"'), refusal('ml.day', '"2026-02-30"');
CALL ckpt.kind_create('ml.nothing', 'false');
SELECT ckpt.json_schema('ml.nothing'), ckpt.is_valid('ml.nothing', '1');

-- A call that fails creates nothing.
SELECT * FROM with_each_null('ckpt.kind_create', 'ml.new', '{}', '{}', '07', 'false', '#', 'true');
SELECT state_of(format('CALL ckpt.kind_create(%L, %s)', 'ml.new', arguments))
FROM unnest(ARRAY[$$'{"type": 1}'$$, $$'{"$ref": "urn:gone"}'$$, $$'"{}"'$$, $$'{}', '[]'$$, $$'{}', draft => '05'$$,
                  $$jsonb_build_object('title', repeat('x', 17000000))$$,
                  $$jsonb_build_object('examples', array_fill(1e100000, '{200}'))$$,
                  $$('{"examples": ' || repeat('[', 10240) || repeat(']', 10240) || '}')::jsonb$$]) AS arguments;
SELECT report_of($$CALL ckpt.kind_create('nowhere.new', '{}')$$);
BEGIN READ ONLY;
SELECT outcomes($$CALL ckpt.kind_create('ml.new', '{}')$$);
ROLLBACK;
SELECT string_agg(kind, ' ' ORDER BY kind) FROM ckpt.user_kinds;

-- Event triggers see the domain, as they would the caller's own.
CREATE FUNCTION announce() RETURNS event_trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE '% %', tg_tag, (SELECT string_agg(object_identity, ' ') FROM pg_event_trigger_ddl_commands());
END $$;
CREATE EVENT TRIGGER announce ON ddl_command_end EXECUTE FUNCTION announce();
CALL ckpt.kind_create('ml.announced', '{}');
DROP EVENT TRIGGER announce;

-- Creating takes the right to create in the schema. Validating by name takes no right at all.
CREATE ROLE regress_kind_user;
SET ROLE regress_kind_user;
SELECT outcomes($$CALL ckpt.kind_create('ml.mine', '{}')$$, $$SELECT '[]'::ml.list$$);
SELECT ckpt.is_valid('ml.list', '[]'), ckpt.is_valid('ml.list', '{}'), ckpt.json_schema('ml.list'),
       (SELECT count(*) FROM ckpt.user_kinds WHERE kind = 'ml.list');
RESET ROLE;
GRANT USAGE, CREATE ON SCHEMA ml TO regress_kind_user;
SET ROLE regress_kind_user;
CALL ckpt.kind_create('ml.mine', '{}');
SELECT typowner::regrole FROM pg_type WHERE oid = 'ml.mine'::regtype;
RESET ROLE;
DROP OWNED BY regress_kind_user;
DROP ROLE regress_kind_user;
