-- matches_schema, schema_violations and assert_schema use the schema of this very call, however it arrives.
\i test/lib/helpers.sql
\i test/lib/compact.sql
\pset tuples_only on

SELECT ckpt.matches_schema('{"minimum": 2}', '2'), ckpt.matches_schema('{"minimum": 2}', '1'),
       ckpt.assert_schema('{"minimum": 2}', '2');
SELECT path, code FROM ckpt.schema_violations('{"items": {"minimum": 2}}', '[1, 2, 0]');
SELECT outcomes($$SELECT ckpt.assert_schema('{"items": {"minimum": 2}}', '[1, 2, 0]')$$);
SELECT * FROM with_each_null('ckpt.matches_schema', '{}', '1', '{}', '07', 'false');
SELECT * FROM with_each_null('ckpt.schema_violations', 'false', '1', '{}', '07', 'false');

-- Each argument changes alone from row to row.
SELECT string_agg(ckpt.matches_schema(jsonb_build_object('const', n), '1')::text, ' ') FROM unnest('{1, 1, 2, 1}'::int[]) AS n;
SELECT string_agg(ckpt.matches_schema('{"$ref": "urn:a"}', '1', jsonb_build_object('urn:a', b))::text, ' ')
FROM unnest('{t, f, t}'::boolean[]) AS b;
SELECT string_agg(ckpt.matches_schema('{"type": "integer"}', '1.0', draft => d)::text, ' ')
FROM unnest('{06, 04, 06}'::text[]) AS d;
SELECT string_agg(ckpt.matches_schema('{"format": "date"}', '"x"', formats => f)::text, ' ')
FROM unnest('{f, t, f}'::boolean[]) AS f;
SELECT n, count(code) FROM generate_series(1, 3) AS n
LEFT JOIN ckpt.schema_violations(jsonb_build_object('const', n), '2') ON true GROUP BY n ORDER BY n;

-- A PL/pgSQL variable looks constant to the function that is given it, and so does a parameter.
CREATE FUNCTION consts_that_match(doc jsonb) RETURNS SETOF integer LANGUAGE plpgsql AS $$
DECLARE
    schema jsonb;
BEGIN
    FOR n IN 1 .. 20 LOOP
        schema := jsonb_build_object('const', n);
        IF ckpt.matches_schema(schema, doc) THEN
            RETURN NEXT n;
        END IF;
    END LOOP;
END $$;
SELECT consts_that_match('1'), consts_that_match('17');
SET plan_cache_mode = force_generic_plan;
PREPARE matches(jsonb) AS SELECT ckpt.matches_schema($1, '1');
EXECUTE matches('{"const": 1}');
EXECUTE matches('{"const": 2}');
RESET plan_cache_mode;

-- Schemas from a table: plain, compressed and out of line, two of each size, in turn and in runs.
CREATE TABLE schemas (n integer, schema jsonb);
INSERT INTO schemas SELECT n, jsonb_build_object('const', n, 'title',
    CASE n / 2 WHEN 1 THEN '' WHEN 2 THEN repeat('x', 10000)
               ELSE (SELECT string_agg(sha256(i::text::bytea)::text, '') FROM generate_series(1, 300) AS i) END)
FROM generate_series(2, 7) AS n;
SELECT count(*), count(*) FILTER (WHERE ckpt.matches_schema(schema, to_jsonb(doc)) <> (n = doc)) AS wrong
FROM ((SELECT * FROM schemas, generate_series(2, 7) AS doc ORDER BY n, doc) UNION ALL
      (SELECT * FROM schemas, generate_series(2, 7) AS doc ORDER BY doc, n) OFFSET 0) AS pairs;

-- A schema that fails to compile leaves nothing of itself in the call that met it.
CREATE FUNCTION verdict(schema jsonb) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN ckpt.matches_schema(schema, '"a"');
EXCEPTION WHEN invalid_parameter_value THEN
    RETURN SQLSTATE;
END $$;
SELECT string_agg(verdict(jsonb_build_object('pattern', p)), ' ') FROM unnest('{a, (, (, a, b, (, b}'::text[]) AS p;

-- A domain written by hand has its schema remembered too, but only if that is a literal.
CREATE DOMAIN self_described AS jsonb CHECK (ckpt.matches_schema(VALUE -> 'schema', VALUE -> 'doc'));
SELECT with_each('SELECT %L::self_described', '{"schema": true, "doc": 1}', '{"schema": false, "doc": 1}');

-- The type cache drops a domain's check at each change to a constraint, and may put another in its place.
DO $$
BEGIN
    FOR n IN 1 .. 50 LOOP
        CALL ckpt.kind_create('public.k', jsonb_build_object('const', n));
        ASSERT state_of(format('SELECT %L::public.k', n)) = '00000';
        ALTER DOMAIN public.k DROP CONSTRAINT "public.k";
        EXECUTE format($q$ALTER DOMAIN public.k ADD CHECK (ckpt.assert_schema('{"const": -%s}', VALUE))$q$, n);
        ASSERT state_of(format('SELECT %L::public.k', n)) = '23514';
        DROP DOMAIN public.k;
    END LOOP;
END $$;
