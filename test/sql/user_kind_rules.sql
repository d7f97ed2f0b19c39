-- What is stricter in a new kind than in matches_schema: arrays in comparisons, times, and patterns.
\i test/lib/helpers.sql
CREATE SEQUENCE kinds;
CREATE FUNCTION as_kind(schema jsonb, doc jsonb) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    kind text := 'public.kind_' || nextval('kinds');
BEGIN
    CALL ckpt.kind_create(kind, schema);
    RETURN ckpt.is_valid(kind, doc);
EXCEPTION WHEN invalid_parameter_value THEN
    RETURN regexp_replace(SQLERRM, '.*: (?!use)', '');
END $$;

SELECT rule, doc, as_kind(schema, doc::jsonb), ckpt.matches_schema(schema, doc::jsonb)
FROM (VALUES ('$.a <= $.b', '{"a": [1, 99], "b": 8}'), ('$.a[*] <= $.b', '{"a": [1, 99], "b": 8}'),
             (' lax $.a <= $.b', '{"a": [1, 99], "b": 8}'), ('$.a.b <= 8', '{"a": [{"b": 1}, {"b": 99}]}'),
             ('!($.a.b == 1)', '{"a": [{"b": 1}]}'), ('!($.a[*] == 1)', '{"a": 1}'), ('$.a + 1 == 2', '{"a": [1]}'),
             ('$.a.size() == 1', '{"a": "x"}'), ('$.a starts with "x"', '{"a": ["x", "y"]}'),
             ('$.a != null', '{"a": [1]}'), ('$.a == "all" || $.a.size() > 0', '{"a": [1]}'),
             ('!exists($.a) || $.a > 1', '{}'), ('!exists($.a.b ? (@.c == 1))', '{"a": [{"b": {"c": [1]}}]}'),
             ('$.**.a == 1', '[{"a": 1}]'),
             ('!exists($ ? (@.datetime() > "2026-01-01T00:00:00Z".datetime()))', '"2027-01-01T00:00:00.123456789Z"'),
             ('$ like_regex "(a)\\1"', '"aa"'), ('$ like_regex "\\\\1"', '"\\1"')) AS cases (rule, doc),
     jsonb_build_object('x-ckpt-rules', jsonb_build_array(jsonb_build_object('code', 'c', 'check', rule))) AS schema;

-- The wording depends on whether this machine's PCRE2 knows the script.
SELECT as_kind(jsonb_build_object('pattern', '\p{Script=Kawi}'), '"abc"') ~ 'Unicode property' AS refused;

-- Later versions of PCRE2 would take some of those that are refused.
SELECT pattern, as_kind(jsonb_build_object('pattern', pattern), '"abc"')
FROM unnest(ARRAY['(?<=a|ab)c', '(?<=(?:a|x){1}(?=b+)b)c', '(?<=a{1,2})b', '(?<!(?:a|ab))c', '(?<=(?<=a?)b)c', '(?<=a{65536})b',
                  '\p{Script=Latin}\P{scx=Grek}', '\p{CWKCF}', '(?:ab){40000}', '(?:(?:ab){4000}){4000}']) AS pattern;
