-- Ids, anchors, references, dynamic scopes, drafts and vocabularies.
\i test/lib/schema_helpers.sql

SELECT sorts('{"type": "object", "additionalProperties": {"$ref": "#"}}', '[{"a": {"b": {}}}]', '[{"a": {"b": 1}}]');
SELECT sorts('{"$defs": {"a/b~ %": [{"type": "null"}]}, "$ref": "#/$defs/a~1b~0%20%25/0"}', '[null]', '[1]');
SELECT sorts('{"$defs": {"x": {"$anchor": "here", "type": "null"}}, "$ref": "#here"}', '[null]', '[1]');
SELECT sorts('{"definitions": {"x": {"id": "#here", "type": "null"}}, "items": {"$ref": "#here"}}', '[[null]]', '[[1]]', draft => '04');

-- Before 2019-09 a $ref hides the keywords beside it.
SELECT draft, verdict('{"$ref": "#/definitions/a", "definitions": {"a": {}}, "minimum": 5}', '1', draft => draft)
FROM unnest('{04, 06, 07, 2019-09, 2020-12}'::text[]) AS draft;

-- Each of these references leads to the one document in refs.
SELECT base, reference, sorts(jsonb_build_object('$id', base, '$ref', reference), '[null]', '[1]', jsonb_build_object(key, '{"type": "null"}'::jsonb))
FROM (VALUES ('http://h/a/b/c?q', 'd', 'http://h/a/b/d'), ('http://h/a/b/c', './../../../d', 'http://h/d#'),
             ('http://h/a/b/c', '/x/./y/../d', 'http://h/x/d'), ('http://h/a', '//G/d', 'HTTP://g/d'), ('http://h', 'd', 'http://h/d'),
             ('http://h/a?q', '?r', 'http://h/a?r'), ('http://h/a', 'urn:x:y', 'urn:x:y'), ('', './d.json', 'd.json'),
             ('s/a.json', 'b.json', 's/b.json'), ('http://h/s/a.json', 'b.json', 'b.json')) AS cases (base, reference, key);

-- An $id inside refs can be named. An $id on the way of a pointer sets the base. The schema's own ids come first.
SELECT sorts('{"$ref": "urn:inner"}', '[null]', '[1]', '{"urn:outer": {"$defs": {"i": {"$id": "urn:inner", "type": "null"}}}}');
SELECT sorts('{"$ref": "#/$defs/a/$defs/b", "$defs": {"a": {"$id": "urn:a", "$defs": {"b": {"$ref": "#/$defs/c"}, "c": {"type": "null"}}}, "c": false}}', '[null]', '[1]');
SELECT sorts('{"$ref": "urn:a", "$defs": {"a": {"$id": "urn:a", "type": "null"}}}', '[null]', '[1]', '{"urn:a": false}');
SELECT sorts('{"$ref": "urn:b"}', '[null]', '[1]', '{"urn:a": {"$id": "urn:b", "not": {}}, "urn:b": {"type": "null"}}');
SELECT sorts('{"$ref": "urn:a", "$defs": {"a": {"$id": "urn:a", "type": "null"}, "copy": {"$id": "urn:a", "type": "null"}}}', '[null]', '[1]');

-- The meta-schemas are known, and can be shadowed.
SELECT uri, sorts(jsonb_build_object('$ref', uri), '[{"items": {"type": "string"}}]', '[{"items": {"type": 1}}]')
FROM unnest('{http://json-schema.org/draft-04/schema#, https://json-schema.org/draft-07/schema, https://json-schema.org/draft/2019-09/schema,
              http://json-schema.org/draft/2020-12/schema#}'::text[]) AS uri;
SELECT sorts('{"$ref": "http://json-schema.org/draft-07/schema#"}', '[null]', '[{}]', '{"http://json-schema.org/draft-07/schema": {"type": "null"}}');

SELECT sorts('{"$ref": "http://json-schema.org/schema#"}', '[{"minimum": 1, "exclusiveMinimum": true}]', '[{"exclusiveMinimum": 1}]', draft => '04');

-- $schema names the draft of a document, or of a resource in it. Where there is none, the argument does.
SELECT sorts('{"$schema": "https://json-schema.org/draft-04/schema", "type": "integer"}', '[1]', '[1.0]');
SELECT sorts('{"$schema": "http://json-schema.org/schema#", "type": "integer"}', '[1]', '[1.0]', draft => '04');
SELECT sorts('{"items": {"$schema": "http://json-schema.org/draft-04/schema#", "id": "urn:old", "type": "integer"}}', '[[1]]', '[[1.0]]');
SELECT sorts('{"$schema": "http://json-schema.org/draft-04/schema#", "$ref": "urn:a"}', '[1.0]', '[2]', '{"urn:a": {"const": 1}}');

-- One list, with items of whichever type the outermost schema says.
SELECT sorts('{"properties": {"s": {"$ref": "urn:strings"}, "n": {"$ref": "urn:numbers"}, "any": {"$ref": "urn:list"}}}',
             '[{"s": ["a"], "n": [1], "any": [null]}]', '[{"s": [1]}, {"n": ["a"]}]',
             '{"urn:list": {"items": {"$dynamicRef": "#item"}, "$defs": {"i": {"$dynamicAnchor": "item"}}},
               "urn:strings": {"$ref": "urn:list", "$defs": {"i": {"$dynamicAnchor": "item", "type": "string"}}},
               "urn:numbers": {"$ref": "urn:list", "$defs": {"i": {"$dynamicAnchor": "item", "type": "number"}}}}');
SELECT anchor, verdict(jsonb_build_object('$recursiveAnchor', anchor, '$ref', 'urn:tree', 'maxItems', 1), '[[[], []]]',
                       '{"urn:tree": {"$recursiveAnchor": true, "items": {"$recursiveRef": "#"}}}', '2019-09')
FROM unnest('{true, false}'::boolean[]) AS anchor;

-- A meta-schema of one's own picks the vocabularies: whether "x" fails minLength, the format, and not.
SELECT vocabulary, required,
       (SELECT string_agg(code, ' ') FROM ckpt.schema_violations('{"$schema": "urn:meta", "minLength": 2, "format": "date", "not": {}}', '"x"',
            jsonb_build_object('urn:meta', jsonb_build_object(
                '$schema', 'https://json-schema.org/draft/' || split_part(vocabulary, '/', 1) || '/schema',
                '$vocabulary', jsonb_build_object('https://json-schema.org/draft/' || vocabulary, required)))))
FROM (VALUES ('2020-12/vocab/validation', true), ('2020-12/vocab/applicator', false), ('2020-12/vocab/format-assertion', false),
             ('2020-12/vocab/unknown', false), ('2019-09/vocab/format', true), ('2019-09/vocab/format', false)) AS cases (vocabulary, required);
SELECT sorts('{"$id": "urn:self", "$schema": "urn:self", "type": "null"}', '[null]', '[1]');

-- A schema that cannot be used: the place and the cause.
SELECT outcome(schema) FROM jsonb_array_elements('[
    1, [], {"type": "text"}, {"type": ["string", 1]}, {"type": []}, {"enum": 1}, {"properties": {"a/b": {"minLength": -1}}}, {"maxItems": 1.5},
    {"multipleOf": 0}, {"multipleOf": -0.5}, {"exclusiveMinimum": true}, {"allOf": []}, {"anyOf": [{}, 1]}, {"oneOf": [{}, {"not": null}]},
    {"items": [{}]}, {"properties": {"a": "string"}}, {"properties": {"a": {"required": true}}}, {"required": ["a", 1]},
    {"dependentRequired": {"a": {}}}, {"dependencies": {"a": "b"}}, {"uniqueItems": "yes"}, {"format": 1}, {"$id": 1},
    {"pattern": "("}, {"patternProperties": {"*": {}}},
    {"$schema": 7}, {"$schema": "http://json-schema.org/draft-03/schema#"},
    {"$ref": 1}, {"$ref": "#/$defs/a"}, {"$ref": "#a"}, {"$ref": "#/a~2"}, {"$ref": "#/%ff"}, {"$id": "http://h/a", "$ref": "b"},
    {"$ref": "#/title", "title": "x"}, {"$ref": "#/allOf/01", "allOf": [{}, {}]}, {"$ref": "#/allOf/-", "allOf": [{}]},
    {"$ref": "#"}, {"anyOf": [true, {"$ref": "#"}]}, {"items": {"$ref": "#/$defs/a"}, "$defs": {"a": {"not": {"$ref": "#/items"}}}},
    {"$ref": "urn:a", "$defs": {"a": {"$id": "urn:a"}, "b": {"$id": "urn:a", "type": "null"}}},
    {"$ref": "#a", "$defs": {"a": {"$anchor": "a"}, "b": {"$anchor": "a", "type": "null"}}},
    {"x-ckpt-unique": "/a"}, {"x-ckpt-unique": ["name"]}, {"x-ckpt-rules": [1]}, {"x-ckpt-rules": [{"check": "true"}]},
    {"x-ckpt-rules": [{"code": "c", "check": "true", "at": 1}]}, {"x-ckpt-rules": [{"code": "c", "check": "$.a == $other"}]},
    {"x-ckpt-rules": [{"code": "c", "check": "$.a <"}]}
]') AS schema;
SELECT outcome('{"$ref": "urn:a"}', refs => '{"urn:a": {"items": {"minimum": "1"}}}');
SELECT outcome('{"$schema": "urn:m"}', refs => '{"urn:m": {"$vocabulary": {"urn:v": true}}}');
SELECT outcome('{"$schema": "urn:m", "format": "colour"}',
               refs => '{"urn:m": {"$vocabulary": {"https://json-schema.org/draft/2020-12/vocab/format-assertion": true}}}');
SELECT outcome('{"exclusiveMinimum": 1}', draft => '04');
SELECT outcome('{}', refs => '[]');
SELECT outcome('{}', draft => '7');

-- Faults in what nothing uses, and unknown keywords, are ignored.
SELECT outcome('{"$defs": {"a": {"type": 1, "$ref": "#/nowhere"}, "b": 1, "c": {"$ref": "#/$defs/c"}, "d": {"$id": "urn:d", "$schema": "urn:?"}},
                 "nullable": {"type": 1}, "title": 1}',
               refs => '{"urn:a": {"$schema": "urn:?", "pattern": "("}, "urn:b": 1}');
