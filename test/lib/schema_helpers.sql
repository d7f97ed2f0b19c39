\set ECHO none
-- Helpers for the tests of the JSON Schema engine:  \i test/lib/schema_helpers.sql
\pset format unaligned
\pset tuples_only on
\pset fieldsep ' | '

-- The verdict. It is asked for twice, since an object's keys are learned the first time, and the violations must agree.
CREATE FUNCTION public.verdict(schema jsonb, doc jsonb, refs jsonb = '{}', draft text = '2020-12') RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    first boolean := ckpt.matches_schema(schema, doc, refs, draft);
BEGIN
    ASSERT first = ckpt.matches_schema(schema, doc, refs, draft), 'the second verdict differs';
    ASSERT first = NOT EXISTS (SELECT FROM ckpt.schema_violations(schema, doc, refs, draft)), 'the violations disagree';
    RETURN first;
END $$;

-- "ok" if the schema admits each item of good and no item of bad. Else the items that it judges otherwise.
CREATE FUNCTION public.sorts(schema jsonb, good jsonb, bad jsonb, refs jsonb = '{}', draft text = '2020-12') RETURNS text
LANGUAGE sql
RETURN (SELECT coalesce('WRONG: ' || string_agg(doc::text, ' and '), 'ok')
        FROM (VALUES (good, true), (bad, false)) AS lists (docs, expected), jsonb_array_elements(docs) AS doc
        WHERE public.verdict(schema, doc, refs, draft) <> expected);

-- The verdict as text, or the error.
CREATE FUNCTION public.outcome(schema jsonb, doc jsonb = '1', refs jsonb = '{}', draft text = '2020-12') RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    RETURN public.verdict(schema, doc, refs, draft);
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE || ': ' || SQLERRM;
END $$;
\set ECHO all
