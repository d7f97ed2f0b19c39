-- What only a new kind has: root, the OpenAPI drafts, checked formats, and files that are told apart.
\i test/lib/helpers.sql
\i test/lib/compact.sql
\pset tuples_only on
CREATE FUNCTION verdicts(schema jsonb, docs jsonb, refs jsonb = NULL, draft text = NULL, root text = NULL, formats boolean = NULL)
    RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    CALL ckpt.kind_create('public.k', schema, refs, draft, formats, root, lint => false);
    RAISE '%', (SELECT string_agg(left(ckpt.is_valid('public.k', doc)::text, 1), '') FROM jsonb_array_elements(docs) AS doc);
EXCEPTION WHEN raise_exception OR invalid_parameter_value THEN
    RETURN SQLERRM;
END $$;

SELECT verdicts('{"format": "date-time"}', '["2026-01-01T00:00:00Z", "banana"]', formats => f) FROM unnest('{NULL, t, f}'::boolean[]) AS f;

SELECT verdicts('{"maximum": 0, "$defs": {"a b": {"$anchor": "a", "minimum": 1}}}', '[1, 0]', '{"b.json": {"const": 1}}', root => root)
FROM unnest('{#, #/$defs/a%20b, #a, b.json, #/$defs/c, #/maximum, Order}'::text[]) AS root;

-- OpenAPI 3.0
SELECT verdicts(schema::jsonb, docs::jsonb, draft => 'openapi-3.0') FROM (VALUES
    ('{"type": "string", "nullable": true}', '["a", null, 1]'),
    ('{"type": "string", "nullable": false}', '["a", null]'),
    ('{"type": "string", "nullable": true, "enum": ["a"]}', '["a", null]'),
    ('{"type": "string", "nullable": "yes"}', '[]'),
    ('{"type": "integer", "minimum": 0, "exclusiveMinimum": true}', '[1, 1.0, 0, 1.5]'),
    ('{"format": "int32"}', '[2147483647, -2147483648, "a", 2147483648, -2147483649, 0.5]'),
    ('{"format": "int64"}', '[9223372036854775807, -9223372036854775808, 9223372036854775808, -9223372036854775809]'),
    ('{"format": "byte"}', '["", "QQ==", "QUI=", "+/9z", "QQ", "Q===", "QQ==QQ==", "QU I"]')) AS cases (schema, docs);
SELECT verdicts('{"format": "int32"}', '[1e10]', draft => 'openapi-3.0', formats => false);
SELECT * FROM ckpt.schema_violations('{"format": "int32", "minimum": 0, "exclusiveMinimum": 0, "maximum": 1e20, "exclusiveMaximum": 1e20}',
                                     '3e9', draft => 'openapi-3.1', formats => true);

-- A file names its own version, also for the files that it refers to. In 3.1, a keyword beside $ref counts.
\set api '{"components": {"schemas": {"A": {"$ref": "b.json", "maximum": 5}}}}'
\set b '{"b.json": {"type": "integer", "format": "int32", "nullable": true}}'
SELECT version, verdicts(:'api'::jsonb || jsonb_build_object('openapi', version), '[1, 6, null, -1e10]', :'b', root => '#/components/schemas/A')
FROM unnest('{3.0.3, 3.1.0}'::text[]) AS version;
SELECT verdicts('{"$ref": "api.json#/components/schemas/A"}', '[null, 1]',
                '{"api.json": {"openapi": "3.0.0", "components": {"schemas": {"A": {"type": "string", "nullable": true}}}}}');
SELECT verdicts('{"$schema": "https://spec.openapis.org/oas/3.1/dialect/base", "format": "int32"}', '[1, 1e10]');
SELECT verdicts('{"openapi": "3.1.0", "components": {"schemas": {"A": {"$ref": "urn:b"}, "B": {"$id": "urn:b", "const": 1}}}}',
                '[1, 2]', root => '#/components/schemas/A');

-- Stored constraints call this, so the field means nothing to it.
SELECT ckpt.matches_schema('{"openapi": "3.0.3", "format": "int32"}', '1e10', formats => true);

-- A list of items is a tuple, unless the schema says that it is of 2020-12.
SELECT verdicts(declared::jsonb || '{"items": [{"const": 1}], "additionalItems": false}', '[[1], [2], [1, 1]]')
FROM unnest(ARRAY['{}', '{"$schema": "https://json-schema.org/draft/2020-12/schema"}']) AS declared;

-- ../types.json and types.json, wherever the schema says that it lies
\set two '{"properties": {"step": {"$ref": "../types.json"}, "name": {"$ref": "types.json"}}}'
\set upper '{"../types.json": {"type": "integer"}}'
\set lower '{"types.json": {"type": "string"}}'
SELECT verdicts(:'two'::jsonb || id::jsonb, '[{"step": 1, "name": "a"}, {"step": "a"}, {"name": 1}]', refs)
FROM unnest(ARRAY['{}', '{"$id": "a/run.json"}', '{"$id": "https://example.com/run.json"}']) AS id,
     unnest(ARRAY[:'upper'::jsonb || :'lower', :'upper', :'lower']) AS refs;
SELECT verdicts('{"$ref": "../a/b.json"}', '[1, 2]', '{"../a/b.json": {"$ref": "../../c.json"}, "../../c.json": {"const": 1}, "c.json": false}');
SELECT verdicts('{"$id": "https://example.com/a.json", "$ref": "../b.json"}', '[1, 2]', '{"https://example.com/b.json": {"const": 1}}');

-- matches_schema keeps each verdict that it gave, and has one for both files.
SELECT ckpt.matches_schema(:'two', '{"step": 1}', refs), ckpt.matches_schema(:'two', '{"step": "a"}', refs)
FROM unnest(ARRAY[:'lower', :'upper'::jsonb || :'lower']) AS refs;

-- A root counts towards the size of a kind, however little it names.
CALL ckpt.kind_create('public.padded', '{}', '{"b.json": {"const": 1}}', root => repeat('./', 8 * 1024 * 1024) || 'b.json');
