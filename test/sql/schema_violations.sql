-- The path, the code and the message of each kind of violation.
\i test/lib/schema_helpers.sql

SELECT * FROM ckpt.schema_violations('false', '1');
SELECT * FROM ckpt.schema_violations('{"properties": {
    "a": {"type": ["integer", "boolean", "null"]}, "b": {"const": {"x": [1]}}, "c": {"enum": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, "x"]},
    "d": {"minimum": 1, "exclusiveMinimum": 0.5, "multipleOf": 2}, "e": {"maximum": 1, "exclusiveMaximum": 2},
    "f": {"minLength": 2, "pattern": "^[a-z]$", "format": "date"}, "g": {"maxLength": 1}, "h": false, "i": {"type": "object"},
    "j": {"allOf": [false], "$ref": "#/properties/h"}, "odd key": {"enum": []}}}',
    '{"a": 1.5, "b": {}, "c": "y", "d": 0.5, "e": 2, "f": "1", "g": "ab", "h": 1, "i": "{\"x\": 1}", "j": 1, "odd key": 1}', formats => true);

SELECT * FROM ckpt.schema_violations('{"prefixItems": [{"minItems": 2, "contains": {"const": 0}}, {"maxItems": 1, "uniqueItems": true},
    {"contains": {"const": 1}, "minContains": 3, "maxContains": 1}, {"prefixItems": [true], "unevaluatedItems": false}], "items": false}',
    '[[1], [1, 1, 1], [1, 1], [1, 2], 5]');

SELECT * FROM ckpt.schema_violations('{"required": ["step", "run id"], "properties": {"step": true, "shards": true, "a": true},
    "additionalProperties": false, "patternProperties": {"^x-": {"type": "string"}}, "propertyNames": {"maxLength": 6}, "maxProperties": 1,
    "dependentRequired": {"a": ["b"]}, "dependentSchemas": {"a": {"minProperties": 9}}}',
    '{"a": 1, "Step": 1, "x-y": 1, "nothing alike": 1}');

-- A member that fails its own schema is not also unevaluated, and parts that say the same give one row.
SELECT * FROM ckpt.schema_violations('{"allOf": [{"properties": {"size": {"type": "integer"}, "colour": true}, "required": ["id"]},
    {"properties": {"size": {"type": "integer", "minimum": 0}}, "required": ["id"]}], "unevaluatedProperties": false}', '{"size": "x", "color": 1}');
-- Equal values in different places are different violations.
SELECT * FROM ckpt.schema_violations('{"items": {"type": "string"}}', '[null, null, true, true]');

-- A union reports the branch that the type or a const leaves, and else itself.
SELECT doc, v.* FROM jsonb_array_elements('[
    "", 1.5, true, [1], {"kind": "file", "v": 1}, {"kind": "file", "v": 2, "path": 1}, {"kind": "s3"}, {"kind": "gs"}, {"kind": "ftp"}, {}]') AS doc,
ckpt.schema_violations('{"anyOf": [{"type": "string", "minLength": 1}, {"type": "integer"}, {"type": "array", "items": {"type": "null"}},
    {"type": "object", "properties": {"kind": {"const": "file"}, "v": {"const": 1}, "path": {"type": "string"}}, "required": ["path"]},
    {"$ref": "#/$defs/bucket"}],
    "$defs": {"bucket": {"type": "object", "properties": {"kind": {"enum": ["s3", "gs"]}}, "required": ["bucket"]}}}', doc) AS v;
SELECT * FROM ckpt.schema_violations('{"oneOf": [{"const": "a"}, {"enum": ["a", "b"]}]}', '"c"');
SELECT * FROM ckpt.schema_violations('{"oneOf": [{"minimum": 1}, false, {"maximum": 5}]}', '3');
SELECT * FROM ckpt.schema_violations('{"anyOf": [{"const": true}, {"type": "null"}]}', 'false');
SELECT * FROM ckpt.schema_violations('{"anyOf": [{"anyOf": [{"minimum": 5}, {"minimum": 6}]}, {"minimum": 2}, {"minimum": 3}, {"minimum": 4}]}', '1');
SELECT * FROM ckpt.schema_violations('{"not": {"required": ["a", "b"]}, "properties": {"a": {"not": {"type": "null"}}},
    "if": {"required": ["a"]}, "then": {"required": ["c"]}}', '{"a": null, "b": 1}');

-- Rules across fields
SELECT * FROM ckpt.schema_violations('{
    "x-ckpt-rules": [{"code": "offset_order", "check": "$.durable <= $.appended", "at": "durable", "message": "must not exceed appended: 100%s"}],
    "properties": {"shards": {"x-ckpt-unique": ["/name", "/at/0"], "items": {"x-ckpt-rules": [{"code": "other_run", "check": "$.run == $root.run"}]}}}}',
    '{"durable": 2, "appended": 1, "run": 1, "shards": [{"name": "a", "run": 1, "at": [1]}, {"run": 2, "at": [1]}, {"name": "a", "run": 1}]}');

-- No message shows a fencing token.
SELECT * FROM ckpt.schema_violations('{"properties": {"fencingToken": {"maximum": 1, "const": 777}, "fencing_token": {"items": {"type": "string"}},
    "text": {"type": "null"}, "list": {"x-ckpt-unique": ["/fencingToken"]}, "whole": {"const": {"fencingToken": 777}},
    "union": {"oneOf": [{"properties": {"fencingToken": {"const": 777}}}, {"properties": {"fencingToken": {"const": 7777}}}]}}}',
    '{"fencingToken": 4242, "fencing_token": [4242], "text": "{\"fencingToken\": 4242", "list": [{"fencingToken": 4242}, {"fencingToken": 4242}],
      "whole": {"fencingToken": 4242}, "union": {"fencingToken": 4242}}');

-- A thousand rows, and then one that says so.
SELECT n, code, count(*) FROM unnest('{1000, 1001}'::int[]) AS n,
     ckpt.schema_violations('{"items": {"type": "string"}}', (SELECT jsonb_agg(i) FROM generate_series(1, n) AS i))
GROUP BY 1, 2 ORDER BY 1, 2;
-- Fewer rows where each has a path of a megabyte.
SELECT code, count(*) FROM ckpt.schema_violations('{"additionalProperties": {"items": {"type": "string"}}}',
    jsonb_build_object(repeat('k', 1000000), (SELECT jsonb_agg(i) FROM generate_series(1, 100) AS i)))
GROUP BY 1 ORDER BY 1;
