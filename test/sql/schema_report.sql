-- Which branch of a union is blamed, which values stay out of messages, and validation_report.
\i test/lib/helpers.sql
\pset format unaligned
\pset tuples_only on
\pset fieldsep ' | '

-- The one branch that has all its required keys
SELECT jsonb_build_object('oneOf', jsonb_agg(jsonb_build_object('allOf', jsonb_build_array(jsonb_build_object('required', jsonb_build_array(step))),
           'properties', jsonb_build_object(step, '{"properties": {"count": {"type": "integer"}}}'::jsonb)))) AS steps
FROM unnest('{load,clean,train,score,save,upload}'::text[]) AS step \gset
SELECT * FROM ckpt.schema_violations(:'steps', '{"save": {"count": "3"}}');
-- Of several such branches, only those are quoted.
SELECT * FROM ckpt.schema_violations(:'steps', '{"save": {"count": "3"}, "upload": {"count": "4"}}');
SELECT * FROM ckpt.schema_violations(:'steps', '{}');
-- A const comes first.
SELECT * FROM ckpt.schema_violations('{"anyOf": [{"properties": {"is": {"const": "a"}}, "required": ["a"]}, {"properties": {"is": {"const": "b"}}}]}',
                                     '{"is": "a"}');

-- A discriminator, by the schema's name and by its mapping
\set pets '{"oneOf": [{"$ref": "#/$defs/Cat"}, {"$ref": "#/$defs/BigCat"}, {"$ref": "#/$defs/Dog"}], "discriminator": {"propertyName": "is", "mapping": {"hound": "#/$defs/Dog", "lion": "BigCat"}}, "$defs": {"Cat": {"required": ["lives"]}, "BigCat": {"required": ["mane"]}, "Dog": {"required": ["bark"]}}}'
SELECT name, path, code FROM jsonb_array_elements('["Cat", "hound", "lion", "Dog", "at", "", 1]') AS name,
     ckpt.schema_violations(:'pets', jsonb_build_object('is', name));
SELECT d, code FROM jsonb_array_elements('["is", {"propertyName": 1}, {"propertyName": "is", "mapping": []}]') AS d,
     ckpt.schema_violations(:'pets'::jsonb || jsonb_build_object('discriminator', d), '{"is": "Cat"}');

-- No message has a 42, wherever writeOnly or password stands. The 7s are no secret.
SELECT * FROM ckpt.schema_violations('{
    "$defs": {"secret": {"writeOnly": true}},
    "allOf": [{"properties": {"apart": {"format": "password"}, "items": {"items": {"properties": {"pin": {"writeOnly": true}}}}}}],
    "patternProperties": {"_key$": {"$ref": "#/$defs/secret"}},
    "properties": {
        "own": {"writeOnly": true, "pattern": "^x", "enum": ["a4242"]},
        "apart": {"pattern": "^x"},
        "api_key": {"maximum": 1},
        "optional": {"anyOf": [{"type": "string", "format": "password"}, {"type": "null"}]},
        "within": {"writeOnly": true, "additionalProperties": {"items": false}, "propertyNames": {"pattern": "^x"}},
        "items": {"x-ckpt-unique": ["/pin", "/id"]},
        "union": {"oneOf": [{"properties": {"pin": {"const": 1, "writeOnly": true}}}, {"properties": {"pin": {"const": 2}}}]},
        "quoted": {"anyOf": [{"properties": {"pin": {"maximum": 1}}}, {"properties": {"pin": {"type": "null", "writeOnly": true}}}]},
        "twice": {"type": "null"},
        "open": {"writeOnly": false, "maximum": 1}}}',
    '{"own": "4242", "apart": "4242", "api_key": 4242, "optional": 4242, "within": {"a": [4242]}, "union": {"pin": 4242},
      "items": [{"pin": 4242, "id": 7}, {"pin": 4242, "id": 7}], "quoted": {"pin": 4242}, "twice": " {\"own\": \"4242\"}", "open": 7}');
SELECT * FROM ckpt.schema_violations('{"$ref": "#/definitions/a", "writeOnly": true, "definitions": {"a": {"maximum": 1}}}', '4242', draft => '04');

-- Read whole by each branch, this object would take 400 million steps, and end in 54000.
SELECT v.* FROM (SELECT jsonb_agg(jsonb_build_object('properties', jsonb_build_object('k' || n, '{"type": "integer"}'::jsonb))) AS branches,
                        jsonb_object_agg('k' || n, n) || '{"k77": "x"}' AS doc FROM generate_series(1, 20000) AS n) AS given,
     ckpt.schema_violations(jsonb_build_object('allOf', branches), doc) AS v;

-- validation_report
CALL ckpt.kind_create('public.run', '{
    "$defs": {"count": {"$ref": "#/$defs/whole"}, "whole": {"$dynamicAnchor": "whole", "allOf": [{"type": "integer"}, {"minimum": 0}]}},
    "required": ["name"], "dependentRequired": {"step": ["total"]}, "additionalProperties": false,
    "properties": {"step": {"$ref": "#/$defs/count"}, "a/b~": false, "name": true, "total": true, "epoch": {"$dynamicRef": "#whole"},
                   "shards": {"prefixItems": [true, {"anyOf": [{"type": "null"}, {"maxLength": 1}]}], "items": {"allOf": [false]}}},
    "patternProperties": {"^x/": {"if": true, "then": {"const": 1}}},
    "x-ckpt-rules": [{"code": "a", "check": "true"}, {"code": "b", "check": "$.step > 0", "at": "step"}]}');
SELECT e ->> 'instanceLocation', e ->> 'keywordLocation', e ->> 'error'
FROM jsonb_array_elements(ckpt.validation_report('public.run',
     '{"step": -1, "epoch": "1", "a/b~": 1, "shards": [0, "ab", 2], "x/1": 2, "nmae": 1}') -> 'errors') AS e;
SELECT ckpt.validation_report('public.run', '{"name": 1, "step": 1, "total": 1}');
SELECT ckpt.validation_report('public.run', '{"step": 1, "total": 1}');
SELECT ckpt.validation_report('public.run', NULL) IS NULL, state_of($$ SELECT ckpt.validation_report('public.none', '1') $$);
CALL ckpt.kind_create('public.nulls', '{"items": {"type": "null"}}');
SELECT jsonb_array_length(errors), errors -> 999, errors -> 1000
FROM (SELECT ckpt.validation_report('public.nulls', jsonb_agg(n)) -> 'errors' AS errors FROM generate_series(1, 2000) AS n) AS report;

-- A built-in kind has no keywords. Its locations are those of the values, or of the object that lacks one.
SELECT e ->> 'instanceLocation', e ->> 'keywordLocation', e ->> 'error'
FROM jsonb_array_elements(ckpt.validation_report('checkpoint_set', '{"generation": "1", "stores": [{"memberId": 1}]}') -> 'errors') AS e
WHERE e ->> 'error' ~ 'found|backend|barrierId';
