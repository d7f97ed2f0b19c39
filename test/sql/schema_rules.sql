-- x-ckpt-rules: times, arrays, look-ups, and the limits on a rule's work.
\i test/lib/helpers.sql
CREATE FUNCTION with_rule(rule text) RETURNS jsonb
RETURN jsonb_build_object('x-ckpt-rules', jsonb_build_array(jsonb_build_object('code', 'c', 'check', rule)));
CREATE FUNCTION holds(rule text, doc jsonb) RETURNS boolean RETURN ckpt.matches_schema(with_rule(rule), doc);

-- Every time of RFC 3339 is read, to the nanosecond.
SELECT a, b, holds('$[0].datetime() < $[1].datetime()', jsonb_build_array(a, b)) AS before,
       holds('$[0].datetime() == $[1].datetime()', jsonb_build_array(a, b)) AS same
FROM (VALUES ('2026-01-01T00:00:00Z', '2026-01-02T00:00:00Z'), ('2026-01-02T00:00:00Z', '2026-01-01T00:00:00Z'),
             ('2026-01-01t00:00:00z', '2026-01-01 09:00:00+09'), ('1969-12-31T23:59:59.5Z', '1970-01-01T00:00:00+00:00'),
             ('2026-01-01T00:00:00.123456788Z', '2026-01-01T00:00:00.123456789Z'),
             ('2016-12-31T23:59:59Z', '2016-12-31T23:59:60Z'), ('0000-01-01T00:00:00Z', '9999-12-31T23:59:59-23:59'),
             ('11:00:00Z', '12:30:00+01'), ('2026-02-30T00:00:00Z', '2027-01-01T00:00:00Z'),
             ('2026-01-01', '2027-01-01T00:00:00Z')) AS times (a, b);

-- A document that passed because jsonpath could not read its time still passes.
\set late '!exists($.at ? (@.datetime() > "2026-01-01T00:00:00+00:00".datetime()))'
SELECT holds(:'late', '{"at": "2027-01-01T00:00:00.123456789Z"}'), holds(:'late', '{"at": "2027-01-01T00:00:00+00:00"}'),
       ckpt.matches_schema(jsonb_build_object('not', with_rule('exists($.datetime())')), '"2027-01-01T00:00:00.123456789Z"');

-- Outside a new kind, an array stands for any of its items.
SELECT holds('$.step <= $.total', '{"step": [1, 99], "total": 8}');

-- Fields are found whatever keys the objects before had.
SELECT n, ckpt.matches_schema(jsonb_build_object('items', with_rule('$.a <= $.c')), doc::jsonb)
FROM unnest(ARRAY['[{"a": 1, "b": 0, "c": 2}, {"a": 2, "b": 0, "c": 2}]', '[{"a": 3, "b": 9, "c": 2}]',
                  '[{"a": 3, "c": 2, "d": 9}]', '[{"a": 1, "c": 2, "d": 0}]', '[{"a": 1, "b": 2}]', '[[1, 2, 3]]'])
     WITH ORDINALITY AS docs (doc, n);

-- .keyvalue() numbers objects as PostgreSQL does.
SELECT path, holds(format('%s == %s', path, jsonb_path_query_first(doc, path::jsonpath, jsonb_build_object('root', doc))), doc)
FROM CAST('{"a": {"b": 1}}' AS jsonb) AS doc,
     unnest('{$.a.keyvalue().id,$root.a.keyvalue().id,$.keyvalue().keyvalue().id}'::text[]) AS path;

-- In pairs, each of these would take 2,500 million steps, and end in 54000.
CREATE TABLE big AS
SELECT jsonb_build_object('files', jsonb_agg('f' || n), 'refs', jsonb_agg('f' || n), 'gone', jsonb_agg('g' || n),
                          'named', jsonb_agg(jsonb_build_object('name', 'f' || n)), 'sizes', jsonb_agg(n),
                          'limits', jsonb_agg(50000 + n)) AS doc
FROM generate_series(1, 50000) AS n;
SELECT rule, holds(rule, doc) FROM big, unnest(ARRAY[
    '!exists($.refs[*] ? (!(@ == $.files[*])))', '!exists($.refs[*] ? (!(@ == $.gone[*])))', '!($.files[*] == $.gone[*])',
    'strict !($.sizes[*] >= $.limits[*])', '!exists($.sizes[*] ? (@ + 1 > $.limits[*]))',
    '!exists($.refs[*] ? (@ == "" || exists($.gone[*] ? (@ starts with "f"))))']) AS rule;
SELECT rule, ckpt.matches_schema(jsonb_build_object('properties', jsonb_build_object('refs', jsonb_build_object('items', with_rule(rule)))), doc)
FROM big, unnest(ARRAY['$ == $root.files[*]', '$ == $root.files', '$ == $root.gone[*]', 'exists($root.named[*] ? (@.name == $))']) AS rule;

-- Work and memory that run away
SELECT * FROM report_of($$ SELECT holds('$' || repeat('[0 to 0, 0, 0, 0]', 20) || ' == 2', '1') $$);
SELECT * FROM report_of($$ SELECT holds('exists($' || repeat('[0, 0, 0, 0]', 20) || ' ? (@.double() > 0))', to_jsonb(repeat('x', 30000))) $$);
SET statement_timeout = '50ms';
SELECT state_of($$ SELECT holds('exists($' || repeat('[0, 0, 0, 0]', 20) || '.a)', '1') $$);
RESET statement_timeout;

-- Rules that cannot be used
SELECT outcomes($$ SELECT holds('$.a ? (@ == $limit) == 1', '1') $$, $$ SELECT holds('"a" starts with $prefix', '1') $$);
