-- Large and hostile schemas end in the right verdict or in 54000. Work that grew faster than its input would not end.
\i test/lib/schema_helpers.sql

-- Definitions 0 to n - 1, each with NEXT in the place of a reference to the next, and then a last one.
CREATE FUNCTION chain(n int, link text, last jsonb) RETURNS jsonb LANGUAGE sql
RETURN (SELECT jsonb_build_object('$ref', '#/$defs/0', '$defs',
            jsonb_object_agg(i, CASE i WHEN n THEN last ELSE replace(link, 'NEXT', format('{"$ref": "#/$defs/%s"}', i + 1))::jsonb END))
        FROM generate_series(0, n) AS i);
CREATE FUNCTION nested(n int, opening text, core text, closing text) RETURNS jsonb LANGUAGE sql
RETURN (repeat(opening, n) || core || repeat(closing, n))::jsonb;

-- Long chains of references take no stack.
SELECT sorts(chain(20000, 'NEXT', '{"type": "null"}'), '[null]', '[1]');
SELECT sorts(chain(10000, '{"allOf": [NEXT], "minimum": 0}', '{"maximum": 1}'), '[1]', '[2, -1]');
SELECT outcome(chain(30000, '{"not": NEXT, "minimum": 0}', 'true'));

-- Each level doubles the work.
SELECT link, sorts(chain(60, link, '{"type": "integer"}'), '[1]', '[1.5]')
FROM unnest(ARRAY['{"allOf": [NEXT, NEXT]}', '{"anyOf": [NEXT, NEXT]}', '{"if": NEXT, "then": NEXT, "else": NEXT}',
                  '{"oneOf": [NEXT, {"allOf": [NEXT, {"not": NEXT}]}]}']) AS link;
SELECT sorts(chain(60, '{"anyOf": [NEXT, NEXT], "unevaluatedProperties": false}', '{"properties": {"a": true}}'), '[{"a": 1}]', '[{"b": 1}]');
SELECT verdict('{"type": "array", "items": {"$ref": "#"}, "contains": {"$ref": "#"}, "minContains": 0, "maxContains": 5}', nested(80, '[', core, ']'))
FROM unnest('{"", 1}'::text[]) AS core;

-- Merging these would take a plan for each subset of 24 schemas. The schema asks that what is 24 levels below any "a" be no number.
SELECT verdict(chain(24, '{"properties": {"a": NEXT, "b": NEXT}, "prefixItems": [NEXT], "unevaluatedProperties": false}', '{"not": {"type": "number"}}')
               || '{"$ref": "#/start", "start": {"properties": {"a": {"allOf": [{"$ref": "#/start"}, {"$ref": "#/$defs/0"}]}, "b": {"$ref": "#/start"}}}}',
               jsonb_build_object(key, nested(24, '{"b": ', '1', '}')))
FROM unnest('{a, b}'::text[]) AS key;

-- Wide schemas and documents
WITH wide AS MATERIALIZED (
    SELECT jsonb_build_object('properties', jsonb_object_agg(name, jsonb_build_object('const', i)), 'required', jsonb_agg(name),
                              'additionalProperties', false, 'propertyNames', jsonb_build_object('enum', jsonb_agg(name))) AS schema,
           jsonb_object_agg(name, i) AS doc, min(name) AS first
    FROM generate_series(1, 10000) AS i, concat('the same start ', i, ' and the same end') AS name)
SELECT sorts(schema, jsonb_build_array(doc), jsonb_build_array(doc - first, doc || jsonb_build_object(first, 0))) FROM wide;
WITH many AS MATERIALIZED (SELECT jsonb_agg(jsonb_build_object('id', i)) AS list FROM generate_series(1, 30000) AS i)
SELECT v.* FROM many, ckpt.schema_violations('{"uniqueItems": true, "x-ckpt-unique": ["/id"], "unevaluatedItems": {"type": "object"}}', list || '{"id": 7.0}') AS v;

-- Each of many small schemas looks for its own member of a wide object.
WITH wide AS MATERIALIZED (
    SELECT jsonb_build_object('unevaluatedProperties', false, 'allOf', jsonb_agg(format(
               '{"if": {"required": ["p%s"]}, "then": {"properties": {"p%1$s": {"type": "integer"}}}}', i)::jsonb)) AS schema,
           jsonb_object_agg('p' || i, i) FILTER (WHERE i > 1) AS doc
    FROM generate_series(1, 8000) AS i)
SELECT sorts(schema, jsonb_build_array(doc), jsonb_build_array(doc || '{"p1": "x"}', doc || '{"q": 1}')) FROM wide;

-- Deep nesting
SELECT verdict(nested(500, '{"items": ', '{"type": "null"}', '}'), nested(500, '[', core, ']')) FROM unnest(ARRAY['null', '1']) AS core;
CREATE TABLE deep AS SELECT nested(3000, '[', '1', ']') AS doc, nested(3000, '{"items": ', '{}', '}') AS schema;
SET max_stack_depth = '100kB';
SELECT outcome('{"items": {"$ref": "#"}}', doc), outcome(schema) FROM deep;
RESET max_stack_depth;

-- Each level brings one of two rival dynamic anchors, so the scopes double.
CREATE FUNCTION rivals(n int) RETURNS jsonb LANGUAGE sql
RETURN (SELECT jsonb_object_agg(format('urn:%s%s', side, i), CASE i WHEN n THEN '{"type": "null"}' ELSE
            format('{"$dynamicAnchor": "n%s", "anyOf": [{"$ref": "urn:a%s"}, {"$ref": "urn:b%2$s"}]}', i, i + 1)::jsonb END)
        FROM generate_series(0, n) AS i, unnest('{a, b}'::text[]) AS side);
SELECT n, outcome('{"$ref": "urn:a0"}', 'null', rivals(n)) FROM unnest('{8, 40}'::int[]) AS n;

SELECT outcome(jsonb_build_object('title', repeat('x', 16 * 1024 * 1024)));
SELECT outcome(jsonb_build_object('$id', 'urn:' || repeat('x', 1000000), '$defs',
                                  (SELECT jsonb_object_agg(i, jsonb_build_object('$id', 'a' || i)) FROM generate_series(1, 100) AS i)));
-- A small document may take a few long divisions of numbers this wide, but not many.
SELECT n, outcome(format('{"items": {"not": {"multipleOf": %s}}}', repeat('7', 130000))::jsonb,
                  (SELECT jsonb_agg(1e130100) FROM generate_series(1, n)))
FROM unnest('{1, 10}'::int[]) AS n;
-- A deep violation has its whole path.
SELECT path = '$' || repeat('[0]', 500), code
FROM ckpt.schema_violations('{"type": "array", "items": {"$ref": "#"}}', nested(500, '[', '1', ']')::jsonb);
