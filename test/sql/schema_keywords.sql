-- Each keyword, and each way in which the compiler merges or shortens keywords. sorts() says "ok" if it gets the verdicts given.
\i test/lib/schema_helpers.sql

-- Types, const and enum
SELECT sorts('true', '[1, null, {}]', '[]'), sorts('false', '[]', '[1, null, {}]');
SELECT sorts('{"type": ["integer", "null"]}', '[0, -3, 1.0, 1e40, 0.00, null]', '[1.5, 1e-40, "1", true, [], {}]');
SELECT sorts('{"type": "integer"}', '[1, 10000000000000000000000]', '[1.0]', draft => '04');
SELECT sorts('{"items": {"type": ["integer", "number", "boolean"]}}', '[[1.5, true, false]]', '[[null], [[]]]');
SELECT sorts('{"enum": [1, 1.0, "", "a name longer than sixteen bytes", false, [1, {"a": null}], -0.5]}',
             '[1.00, "", "a name longer than sixteen bytes", false, [1.0, {"a": null}], -0.50]',
             '[0, 0.5, true, null, "a name loNGer than sixteen bytes", [1, {"b": null}], [1], [true, {"a": null}], {}]');
SELECT sorts('{"const": {"a": [true]}}', '[{"a": [true]}]', '[{"a": [1]}, {"a": [false]}, {}]'), sorts('{"enum": []}', '[]', '[1]');
SELECT sorts('{"const": 1}', '[2]', '[]', draft => '04');

-- Numbers are exact
SELECT sorts('{"minimum": 0, "exclusiveMaximum": 18446744073709551616}', '[0, 0.5, 18446744073709551615.9]',
             '[-1e-300, -1, 18446744073709551616]');
SELECT sorts('{"exclusiveMinimum": 9007199254740992, "maximum": 9007199254740993}', '[9007199254740993]',
             '[9007199254740992, 9007199254740994]');
SELECT sorts('{"minimum": -2.5, "maximum": 2.5}', '[-2.5, -2, 0, 2, 2.5, 2.49999]', '[-3, -2.50001, 2.50001, 3, 1e400, -1e400]');
SELECT sorts('{"exclusiveMaximum": 0}', '[-1, -0.1]', '[0, 1]'), sorts('{"minimum": 1e30}', '[1e30]', '[5]');
SELECT sorts('{"minimum": 1.5}', '[2]', '[1]'), sorts('{"maximum": -1}', '[-1]', '[1, 0, -0.9]');
SELECT sorts('{"allOf": [{"minimum": 2}, {"exclusiveMinimum": 2}, {"minimum": 1}, {"maximum": 9}, {"maximum": 4}]}', '[2.1, 3, 4]', '[2, 5]');
SELECT sorts('{"minimum": 1, "exclusiveMinimum": true, "maximum": 3, "exclusiveMaximum": false}', '[2, 3]', '[1]', draft => '04');
SELECT sorts('{"multipleOf": 0.01}', '[0, 19.99, -4, 1e1000]', '[0.001, 1e-1000]');
SELECT sorts('{"multipleOf": 549755813888}', '[1e39, 1e131071]', '[1e38, 3]');
SELECT sorts('{"multipleOf": 12345678901234567.1}', '[24691357802469134.2]', '[24691357802469134.3, 1e100]');
WITH numbers AS (SELECT (sign || digits)::numeric AS n FROM unnest('{"", -}'::text[]) AS sign, unnest(ARRAY[
    '0', '0.0003', '0.25', '1', '3', '12.5', '9999.9999', '20000', '1e8', '123456789012', '123456789012.0001', '123456789012.0002',
    '1e255', '1e256', '2e256', '1e-256', '1e-260', '2e-260', '1.' || repeat('0', 70)]) AS digits)
SELECT count(*) AS pairs, count(*) FILTER (WHERE
    ckpt.matches_schema(jsonb_build_object('items', jsonb_build_object(keyword, bound)), jsonb_build_array(n)) = expected) AS as_numeric_says
FROM numbers AS limits (bound), numbers, LATERAL (VALUES ('maximum', n <= bound), ('exclusiveMinimum', n > bound), ('minimum', n >= bound),
    ('exclusiveMaximum', n < bound), ('const', n = bound), ('multipleOf', n % nullif(bound, 0) = 0)) AS keywords (keyword, expected)
WHERE keyword <> 'multipleOf' OR bound > 0;
SELECT sorts('{"uniqueItems": true, "items": {"enum": [1, 0, 1e300, 0.1234567890123456]}}',
             format('[[1.%s, 0.%1$s, 1e300, 0.12345678901234560]]', repeat('0', 70))::jsonb,
             format('[[1, 1.%s], [2e300], [0.1234567890123457]]', repeat('0', 70))::jsonb);

-- Strings
SELECT sorts('{"minLength": 2, "maxLength": 3.0}', '["ab", "abc", 1]', '["", "a", "abcd"]');
SELECT sorts('{"maxLength": 1e30, "allOf": [{"pattern": "^a"}, {"pattern": "z$", "minLength": 3}]}', '["abz"]', '["az", "abc", "bbz"]');
SELECT ckpt.matches_schema('{"format": "date", "minLength": 1}', doc, formats => true), ckpt.matches_schema('{"format": "date"}', doc)
FROM unnest('{\"2024-02-29\", \"2023-02-29\"}'::jsonb[]) AS doc;

-- Arrays
SELECT sorts('{"minItems": 1, "maxItems": 2}', '[[1], [1, 2], {}]', '[[], [1, 2, 3]]');
SELECT sorts('{"prefixItems": [{"type": "string"}, true], "items": {"type": "null"}, "maxItems": 3}',
             '[[], ["a"], ["a", 1, null]]', '[[1], ["a", 1, 1], ["a", 1, null, null]]');
SELECT sorts('{"items": [{"type": "string"}], "additionalItems": false}', '[["a"]]', '[[1], ["a", "b"]]', draft => '07');
SELECT sorts('{"allOf": [{"prefixItems": [{"minimum": 1}]}, {"items": {"maximum": 5}}, {"prefixItems": [true, {"const": 2}]}]}',
             '[[1, 2, 0]]', '[[0], [6], [1, 3], [1, 2, 6]]');
SELECT sorts('{"contains": {"const": 1}}', '[[0, 1]]', '[[], [0]]'),
       sorts('{"contains": {"const": 1}, "minContains": 0, "maxContains": 1}', '[[], [1, 2]]', '[[1, 1]]');
SELECT sorts('{"uniqueItems": true}', '[[1], [1, true, "1", [1], {"a": 1}], [0, false, null, "", [], {}, true, [[]], [null]]]',
             '[[1, 1.0], ["a", "b", "a"], [{"a": [0]}, 1, 2, 3, 4, 5, 6, {"a": [0.0]}], [null, 1, 2, 3, 4, 5, 6, null]]');

-- Objects
SELECT sorts('{"properties": {"a": {"type": "string"}, "": false}, "required": ["a", "b", "a"], "additionalProperties": {"type": "number"}}',
             '[{"a": "x", "b": 1}, {"a": "x", "b": 1, "c": 2}, 1]',
             '[{}, {"a": "x"}, {"a": "x", "c": 1}, {"a": 1, "b": 1}, {"a": "x", "b": "x"}, {"a": "x", "b": 1, "": 1}]');
SELECT sorts('{"additionalProperties": {"type": "null"}, "minProperties": 1, "maxProperties": 2}', '[{"a": null}]',
             '[{}, {"a": 1}, {"a": null, "b": null, "c": null}]');
SELECT sorts('{"properties": {"xa": {"minimum": 1}}, "patternProperties": {"^x": {"maximum": 5}, "a$": {"type": "integer"}, "^y": true},
               "additionalProperties": false}',
             '[{"xa": 1}, {"xb": 0, "y": "s"}, {"ya": 1}]', '[{"xa": 0}, {"xa": 6}, {"xa": 1.5}, {"ya": 1.5}, {"z": 1}]');
SELECT sorts('{"propertyNames": {"maxLength": 2}}', '[{}, {"ab": 1}]', '[{"abc": 1}]'), sorts('{"propertyNames": false}', '[{}]', '[{"a": 1}]');
SELECT sorts('{"dependentRequired": {"a": ["b"]}, "dependentSchemas": {"b": {"maxProperties": 2}}, "dependencies": {"c": false}}',
             '[{}, {"a": 1, "b": 1}]', '[{"a": 1}, {"a": 1, "b": 1, "d": 1}, {"c": 1}]');
-- A name that one part of allOf declares is still additional to another.
SELECT sorts('{"allOf": [{"properties": {"a": {"minimum": 1}}, "additionalProperties": {"type": "string"}},
                         {"properties": {"a": {"maximum": 2}, "b": {"maxLength": 1}}, "required": ["c"]}]}',
             '[{"a": 1, "b": "x", "c": ""}]', '[{"a": 0, "c": ""}, {"a": 3, "c": ""}, {"b": 1, "c": ""}, {"b": "xx", "c": ""}, {"c": 1}, {"a": 1}]');
-- More sets of keys than a check remembers, all of the same lengths, and objects past jsonb's stride of 32 entries.
SELECT bool_and(verdict('{"properties": {"k17": {"type": "string"}}, "required": ["k10"]}', doc) = (n <> 17 AND size > 0))
FROM generate_series(11, 99, 3) AS n, unnest('{0, 1, 40, 140}'::int[]) AS size,
     LATERAL (SELECT jsonb_object_agg(CASE i WHEN 0 THEN 'k' || n WHEN 1 THEN 'k10' ELSE 'other' || i END, i) AS doc
              FROM generate_series(0, size) AS i) AS made;

-- Combinators
SELECT sorts('{"anyOf": [{"type": "string", "minLength": 2}, {"type": "null"}, {"type": "integer"}, {"type": "number", "minimum": 5}]}',
             '["ab", null, 1, 5.5]', '["a", 1.5, true]');
SELECT sorts('{"oneOf": [{"type": ["string", "null"]}, {"type": ["null", "array"]}, {"type": "string", "maxLength": 1}]}',
             '["ab", []]', '[null, "a", 1]');
SELECT sorts('{"oneOf": [{"const": "a"}, {"const": "b"}, {"enum": ["b", "c"]}, {"const": "d"}, {"const": "e"}, {"type": "string", "minLength": 2}]}',
             '["a", "c", "zz"]', '["b", "z", 1]');
SELECT sorts('{"oneOf": [{"properties": {"v": {"const": 1}}, "required": ["a"]}, {"properties": {"v": {"enum": [2, "2"]}}, "required": ["b"]},
                         {"allOf": [{"properties": {"v": {"const": [3]}}}], "required": ["c"]}, {"required": ["d"]}]}',
             '[{"v": 1.0, "a": 0, "b": 0}, {"v": "2", "b": 0}, {"v": [3], "c": 0}, {"b": 0}, {"v": 9, "d": 0}]',
             '[{"v": 1, "b": 0}, {"a": 0, "b": 0}, {"v": 1, "a": 0, "d": 0}, {"v": null, "a": 0}, 1]');
SELECT sorts('{"not": {"type": "string", "minLength": 2}}', '["a", 1]', '["ab"]'), sorts('{"not": {}}', '[]', '[1]');
SELECT sorts('{"if": {"type": "number", "minimum": 5}, "then": {"multipleOf": 2}, "else": {"maxLength": 1, "minimum": 1}}',
             '[6, 3, "a"]', '[7, 0, "ab"]');
SELECT sorts('{"if": {"type": "string"}, "then": {"minLength": 1}}', '["a", 1]', '[""]'), sorts('{"then": false}', '[1]', '[]');
SELECT sorts('{"allOf": [{"if": {"properties": {"k": {"const": "a"}}}, "then": {"required": ["a"]}},
                         {"if": {"properties": {"k": {"const": "b"}}, "required": ["k"]}, "then": {"required": ["b"]}},
                         {"if": {"properties": {"k": {"enum": ["b", "c"]}}, "required": ["k"]}, "then": {"required": ["c"]}},
                         {"if": {"required": ["x"]}, "then": false}]}',
             '[{"k": "a", "a": 1}, {"k": "b", "b": 1, "c": 1}, {"k": "z"}, {"a": 1}]', '[{"k": "a"}, {"k": "b", "b": 1}, {}, {"k": "z", "x": 1}]');

-- An if that asks more than its const is not taken to hold because of the const.
SELECT sorts(format('{"allOf": [{"if": {"properties": {"k": {"const": "b"}}}, "then": false}, {"if": %s, "then": false},
                                {"if": {"properties": {"k": {"const": "c"}}}, "then": false}]}', condition)::jsonb, '[{"k": "a", "x": 1}]', '[{"k": "c"}]')
FROM unnest(ARRAY['{"properties": {"k": {"const": "a", "minLength": 2}}}', '{"properties": {"k": {"const": "a"}}, "required": ["y"]}',
                  '{"properties": {"k": {"const": "a"}, "x": false}}', '{"properties": {"k": {"const": "a"}}, "maxProperties": 1}']) AS condition;
-- What the keys alone decide is remembered with them, and what a value decides is not.
SELECT sorts('{"oneOf": [{"required": ["a"]}, {"required": ["b"]}, {"maxProperties": 0}], "not": {"required": ["c"]},
               "if": {"required": ["d"]}, "then": {"required": ["a"]}, "dependentSchemas": {"a": {"properties": {"a": {"type": "null"}}}}}',
             '[{}, {"a": null}, {"b": 1}, {"a": null, "d": 1}]', '[{"a": 1}, {"a": null, "b": 1}, {"b": 1, "c": 1}, {"b": 1, "d": 1}, {"e": 1}]');
-- So many sets of keys that the check stops looking for known ones, and later starts again.
SELECT count(*) FILTER (WHERE ckpt.matches_schema('{"properties": {"n": {"multipleOf": 3}}}', jsonb_build_object('n', n, n, 0))) = 4000
FROM generate_series(1, 12000) AS n;

-- What is evaluated
SELECT sorts('{"allOf": [{"properties": {"a": true}}, {"patternProperties": {"^x": true}}], "unevaluatedProperties": {"type": "null"}}',
             '[{"a": 1, "x1": 1, "b": null}]', '[{"b": 1}]');
SELECT sorts('{"allOf": [{"unevaluatedProperties": true}], "unevaluatedProperties": false}', '[{"a": 1}]', '[]');
SELECT sorts('{"allOf": [{"properties": {"a": true}}, {"unevaluatedProperties": false}]}', '[{}]', '[{"a": 1}]');
SELECT sorts('{"anyOf": [{"properties": {"a": {"const": 1}}}, {"patternProperties": {"^b": {"type": "null"}}},
                         {"required": ["z"], "additionalProperties": true}],
               "not": {"not": {"properties": {"n": true}}}, "unevaluatedProperties": false}',
             '[{}, {"a": 1, "b": null}, {"z": 1, "y": 1}]', '[{"a": 2}, {"a": 1, "b": 1}, {"n": 1}]');
SELECT sorts('{"oneOf": [{"properties": {"k": {"const": 1}, "a": true}}, {"properties": {"k": {"const": 2}, "b": true}}], "unevaluatedProperties": false}',
             '[{"k": 1, "a": 0}, {"k": 2, "b": 0}]', '[{"k": 1, "b": 0}, {"k": 3}]');
SELECT sorts('{"if": {"properties": {"a": {"const": 1}}, "required": ["a"]}, "then": {"properties": {"b": true}}, "else": {"properties": {"c": true}},
               "dependentSchemas": {"c": {"properties": {"d": true}}}, "unevaluatedProperties": false}',
             '[{"a": 1, "b": 0}, {"c": 0, "d": 0}]', '[{"a": 2}, {"b": 0}, {"d": 0}, {"a": 1, "c": 0}]');
SELECT sorts('{"prefixItems": [true], "contains": {"const": "x"}, "anyOf": [{"prefixItems": [true, {"const": 2}]}, true], "unevaluatedItems": false}',
             '[["x"], [1, 2, "x", "x"]]', '[[1, 3, "x"], [1, "x", 2]]');
SELECT sorts('{"contains": true, "unevaluatedItems": false}', '[]', '[[1]]', draft => '2019-09');

-- x-ckpt-unique
SELECT sorts('{"x-ckpt-unique": ["/name", "/a~1b/0"]}',
             '[[{"name": "a"}, {"name": "b"}, {}, {}, 1, 1], [{"a/b": [1, 2]}, {"a/b": [2, 2]}, {"a/b": []}], {}]',
             '[[{"name": 1}, {"name": 1.0}], [{"name": null}, {"name": null}], [{"a/b": [[]]}, {"a/b": {"0": []}}]]');
SELECT sorts('{"x-ckpt-unique": [""], "$ref": "#/definitions/a", "definitions": {"a": {}}}', '[[1, 2]]', '[[1, 1]]', draft => '04');

-- x-ckpt-rules: anything but true is a violation
SELECT sorts('{"x-ckpt-rules": [{"code": "c", "check": "$.a <= $.b"}]}', '[{"a": 1, "b": 1}]', '[{"a": 2, "b": 1}, {"a": 1}, {"a": 1, "b": "x"}, 1]');
SELECT sorts('{"items": {"x-ckpt-rules": [{"code": "c", "check": "$"}]}}', '[[true]]', '[[false], [null], [1], ["true"], [{}]]');
SELECT sorts('{"properties": {"l": {"items": {"x-ckpt-rules": [{"code": "c", "check": "$ == $root.\"$r\" || $ == \"\\\"$x\""}]}}}}',
             '[{"$r": 1, "l": [1, 1, "\"$x"]}]', '[{"$r": 1, "l": [1, 2]}, {"l": [1]}]');
-- With $root, the same keys can pass in one document and fail in the next.
SELECT sorts('{"properties": {"m": {"propertyNames": {"x-ckpt-rules": [{"code": "c", "check": "$ == $root.key"}]}}}}',
             '[{"key": "a", "m": {"a": 1}}]', '[{"key": "b", "m": {"a": 1}}]'),
       sorts('{"not": {"propertyNames": {"x-ckpt-rules": [{"code": "c", "check": "$ == $root.a"}]}}}', '[{"a": "b"}]', '[{"a": "a"}]');
SET timezone = 'Asia/Tokyo';
SELECT sorts('{"x-ckpt-rules": [{"code": "c", "check": "$[0].datetime() < $[1].datetime()"}]}',
             '[["2020-01-01", "2020-01-02"], ["2020-01-01T09:00:00+09:00", "2020-01-01T00:00:01+00:00"]]',
             '[["2020-01-01", "2021-01-01T00:00:00+00:00"], ["x", "y"]]');
SHOW timezone;

-- Lists and tuples of numbers have checks of their own, which must agree with SQL at and around each bound.
WITH numbers AS (SELECT sign * n AS n FROM unnest('{0, 1e-300, 0.00005, 0.5, 0.99999, 1, 1.0, 1.00001, 179.99999999999999, 180, 180.00001,
                                                    181, 9999, 10000, 1e20, 1e300}'::numeric[]) AS n, unnest('{1, -1}'::int[]) AS sign),
     schemas AS (SELECT low.n AS low, high.n AS high, type, jsonb_build_object('type', type, 'minimum', low.n, 'exclusiveMaximum', high.n) AS item
                 FROM numbers AS low, numbers AS high, unnest('{number,integer}'::text[]) AS type WHERE low.n < high.n)
SELECT count(*), count(*) FILTER (WHERE ckpt.matches_schema(schema, jsonb_build_array(n, n)) <>
                                        (n >= low AND n < high AND (type = 'number' OR n = trunc(n))))
FROM schemas, unnest(ARRAY[jsonb_build_object('items', item), jsonb_build_object('prefixItems', ARRAY[item, item])]) AS schema, numbers;
SELECT sorts('{"items": {"type": "number", "maximum": 5}, "maxItems": 2}', '[[], [1, 2]]', '[[1, "2"], [1, null], [1, [1]], [1, 2, 3]]'),
       sorts('{"prefixItems": [{"type": "integer"}], "items": {"type": "null"}, "minItems": 1}', '[[1], [1, null]]', '[[], ["1"], [1, 1]]'),
       sorts('{"items": {"type": ["string", "null"]}, "minItems": 1}', '[["a", null]]', '[[], ["a", 1], [["a"]]]'),
       sorts('{"uniqueItems": true}', '[["a", "b", ""], ["a name that differs only in its middle", "a name that diFFers only in its middle"]]',
             '[["a", "b", "a"], ["", ""]]');
