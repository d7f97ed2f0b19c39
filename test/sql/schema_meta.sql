-- The meta-schemas are known without refs. Each column below is a draft, from draft-04 to 2020-12.
\pset format unaligned
\pset tuples_only on

CREATE FUNCTION suits(uri text, doc jsonb) RETURNS boolean
RETURN ckpt.matches_schema(jsonb_build_object('$ref', uri), doc);

CREATE TABLE drafts (n serial, uri text);
INSERT INTO drafts (uri) VALUES
    ('http://json-schema.org/draft-04/schema#'), ('http://json-schema.org/draft-06/schema#'),
    ('http://json-schema.org/draft-07/schema#'), ('https://json-schema.org/draft/2019-09/schema'),
    ('https://json-schema.org/draft/2020-12/schema');

SELECT (SELECT string_agg(CASE WHEN suits(uri, doc) THEN 'y' ELSE '-' END, '' ORDER BY n) FROM drafts), doc
FROM jsonb_array_elements('[
    {}, true, 1, {"unknown": 1},
    {"type": ["string", "null"]}, {"type": "text"}, {"type": ["null", "null"]},
    {"minLength": -1}, {"multipleOf": 0}, {"required": []}, {"required": [1]}, {"enum": []}, {"allOf": []},
    {"exclusiveMinimum": 1}, {"exclusiveMinimum": true}, {"exclusiveMinimum": true, "minimum": 1},
    {"items": [{}]}, {"prefixItems": {}}, {"additionalItems": 1}, {"additionalProperties": false}, {"contains": 1},
    {"properties": {"a": {"not": {"maxItems": "1"}}}}, {"if": 1}, {"unevaluatedProperties": 1},
    {"dependencies": {"a": ["b"], "b": {}}}, {"dependencies": {"a": 1}}, {"dependentRequired": {"a": {}}},
    {"definitions": {"a": 1}}, {"$defs": {"a": 1}}, {"id": 1}, {"$id": "#a"}, {"$anchor": "_a"}, {"$anchor": "a:b"},
    {"$recursiveAnchor": true}, {"$dynamicRef": 1}, {"format": 1}, {"contentSchema": 1}, {"readOnly": 1}
]') AS doc;

-- Other spellings of the URIs, the vocabularies, and the definitions that published schemas point into.
SELECT uri, suits(uri, good::jsonb), suits(uri, bad::jsonb) FROM (VALUES
    ('https://json-schema.org/draft-07/schema', '{}', '{"type": 1}'),
    ('http://json-schema.org/draft/2020-12/schema#', '{}', '{"not": {"type": 1}}'),
    ('https://json-schema.org/draft/2019-09/meta/applicator', '{"type": 1}', '{"not": 1}'),
    ('https://json-schema.org/draft/2020-12/meta/format-assertion', '{"type": 1}', '{"format": 1}'),
    ('http://json-schema.org/draft-04/schema#/definitions/positiveIntegerDefault0', '0', '-1'),
    ('http://json-schema.org/draft-04/schema#/properties/multipleOf', '0.5', '0'),
    ('http://json-schema.org/draft-06/schema#/definitions/schemaArray', '[true]', '[1]'),
    ('http://json-schema.org/draft-07/schema#/definitions/nonNegativeInteger', '1', '1.5'),
    ('https://json-schema.org/draft/2019-09/meta/validation#/$defs/simpleTypes', '"null"', '"any"'),
    ('https://json-schema.org/draft/2020-12/meta/core#/$defs/anchorString', '"a"', '"1"')) AS given (uri, good, bad);

\set VERBOSITY sqlstate
SELECT suits('http://json-schema.org/draft-03/schema#', '{}');
