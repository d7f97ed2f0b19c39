-- schema_lint, and what kind_create makes of its rows.
\i test/lib/helpers.sql
\i test/lib/compact.sql
\pset tuples_only on
CREATE FUNCTION lint(VARIADIC schemas jsonb[]) RETURNS SETOF text LANGUAGE sql
BEGIN ATOMIC
    SELECT concat_ws(' ', n, severity, code, location, message)
    FROM unnest(schemas) WITH ORDINALITY AS s (schema, n), ckpt.schema_lint(schema);
END;

-- Near misses
SELECT lint('{"requierd": ["step"], "properties": {"a/b": {"minumum": 0}, "c": {"minumum": 0}}}',
            '{"Type": "object", "additional_properties": false, "ref": "#/a"}',
            '{"additonalProperites": false, "oneof": [{}], "min": 1, "maxLenght": 1}',
            '{"x-ckpt-uniqe": ["/rank"], "x-ckpt-sorted": true, "x-cktp-rules": []}',
            '{"anyOf": [{"format": "datetime"}, {"format": "e-mail"}, {"format": "UUID"}, {"format": "ip4"}]}',
            '{"type": "string", "nullable": true}', '{"nullable": false}');

-- A document that only holds schemas
SELECT lint('{"openapi": "3.0.3", "components": {"schemas": {"Run": {"type": "object"}}}}', '{"openapi": "3.1.0"}',
            '{"kind": "CustomResourceDefinition", "spec": {"versions": [{"schema": {"openAPIV3Schema": {"type": "object"}}}]}}',
            '{"$defs": {"a": {"required": ["b"]}}}', '{"step": {"type": "integer"}}');
SELECT location, code FROM ckpt.schema_lint('{"properties": {"a": {"$ref": "api.json"}}}', '{"api.json": {"openapi": "3.1.0"}}');

-- Warnings
SELECT lint('{"$schema": "http://json-schema.org/draft-07/schema", "$ref": "#/definitions/a", "maxLength": 1, "type": "string",
              "definitions": {"a": {"type": "string", "unevaluatedProperties": false}}}',
            '{"then": {"const": 1}, "minContains": 2, "additionalItems": false}',
            '{"type": "array", "maxLength": 1, "format": "date"}',
            '{"type": "object", "x-kubernetes-validations": [], "name": {"type": "string"}}',
            '{"anyOf": [{"format": "url"}, {"format": "uuid4"}, {"format": "int32"}]}');
SELECT location, code FROM ckpt.schema_lint('{"allOf": [{"type": "string"}], "nullable": true, "const": 1}', draft => 'openapi-3.0');

-- No row
SELECT lint('true', '{}', '{"title": "a", "examples": [{"type": "string"}], "default": {"requried": []}}',
            '{"type": "object", "note": "a", "x-required": ["a"], "_enum": [1], "descripton": "a", "enumNames": ["a"], "types": 3}',
            '{"properties": {"requried": {"const": {"minumum": 1}}, "nullable": true}, "$defs": {"unused": {"minumum": 1}}}',
            '{"type": ["string", "null"], "nullable": true, "format": "password"}', '{"format": "cuid", "pattern": "^c"}',
            '{"$ref": "#/parts/a", "parts": {"a": {"items": [{}], "additionalItems": false}}}',
            '{"$ref": "https://json-schema.org/draft/2020-12/schema"}', '{"$ref": "http://json-schema.org/draft-04/schema"}', NULL);

-- Beside "$ref", an old draft lets a keyword have any value.
SELECT count(*) FROM ckpt.schema_lint('{"$ref": "#/definitions/a", "format": true, "definitions": {"a": {}}}', draft => '07');

-- Only what the root reaches counts, in refs too.
SELECT location FROM ckpt.schema_lint('{"a": {"$ref": "b.json"}, "c": {"minumum": 1}}', '{"b.json": {"maximun": 1}}', root => '#/a');
SELECT outcomes($$SELECT ckpt.schema_lint('{"type": 1}')$$, $$SELECT ckpt.schema_lint('{}', '[]')$$);

-- Warnings cannot crowd out an error.
SELECT severity, code, count(*)
FROM ckpt.schema_lint(jsonb_build_object('allOf', to_jsonb(array_fill('{"then": {}}'::jsonb, '{1100}')) || '{"minumum": 1}'))
GROUP BY 1, 2 ORDER BY 1, 2;

SELECT report_of($$CALL ckpt.kind_create('public.k', '{"requierd": ["step"], "properties": {"step": {"minumum": 0}}}')$$);
CALL ckpt.kind_create('public.k', '{"requierd": ["step"], "then": false}', lint => false);
CALL ckpt.kind_create('public.warned', '{"then": false}');
SELECT kind, formats FROM ckpt.user_kinds ORDER BY 1;
