-- A name always means the domain that has it now, and a domain that is no kind is refused.
\i test/lib/helpers.sql
\i test/lib/compact.sql
\pset tuples_only on
CREATE SCHEMA ml;
CREATE SCHEMA "Odd. ""Schema""";

-- Names follow SQL's rules, and are never run as SQL.
SELECT with_each($$CALL ckpt.kind_create(%L, '{"const": "it''s \\ %%s"}')$$,
                 '"Odd. ""Schema"""."a''b; DROP TABLE c --"', 'ML.Select', 'ml."Select"', 'pg_temp.brief',
                 'ml.' || repeat('x', 62) || '1', 'ml.' || repeat('x', 62) || '2');
SELECT regexp_replace(kind, '^pg_temp_\d+', 'pg_temp'), ckpt.is_valid(kind, '"it''s \\ %s"'), ckpt.is_valid(kind, '1'),
       state_of(format('SELECT ''1''::%s', kind))
FROM ckpt.user_kinds ORDER BY 1;
SELECT ckpt.is_valid('pg_temp.brief', '1');
SELECT outcomes(format('SELECT ''1''::ml.%s2', repeat('x', 62)));
SET quote_all_identifiers = on;
SELECT outcomes($$SELECT ckpt.assert_valid('Ml.SELECT', '1')$$);
RESET quote_all_identifiers;
SELECT with_each($$CALL ckpt.kind_create(%L, '{}')$$,
                 '', 'plain', 'cut', '"ml.quoted"', 'a.b.c', 'ml.', '.a', 'ml.a-b', 'ml.""', 'ml.a[]', 'ml.' || repeat('x', 64));
SET search_path = ml, public;
SELECT with_each($$SELECT ckpt.is_valid(%L, '1')$$,
                 'select', 'ml.absent', 'absent.select', 'ml.select.x', 'ml."select', 'ml.' || repeat('x', 62) || '1more');
RESET search_path;

-- The same call, through each change to the name. The function's plan and its call's memory are kept.
CREATE FUNCTION accepted(kind text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    doc jsonb;
    found text := '';
BEGIN
    FOREACH doc IN ARRAY '{1, 2, 3}'::jsonb[] LOOP
        found := found || CASE WHEN ckpt.is_valid(kind, doc) THEN doc::text ELSE '' END;
    END LOOP;
    RETURN found;
EXCEPTION WHEN invalid_parameter_value THEN
    RETURN SQLERRM;
END $$;
BEGIN;
CALL ckpt.kind_create('ml.k', '{"const": 1}');
SELECT accepted('ml.k');
SAVEPOINT first;
DROP DOMAIN ml.k;
SELECT accepted('ml.k');
CALL ckpt.kind_create('ml.k', '{"const": 2}');
SELECT accepted('ml.k'), '2'::ml.k;
ROLLBACK TO first;
SELECT accepted('ml.k'), '1'::ml.k;
ALTER DOMAIN ml.k RENAME TO l;
SELECT accepted('ml.k'), accepted('ml.l');
ALTER DOMAIN ml.l SET SCHEMA public;
SELECT accepted('ml.l'), accepted('public.l');
ALTER SCHEMA public RENAME TO moved;
SELECT moved.accepted('public.l'), moved.accepted('moved.l');
ROLLBACK;
SELECT accepted('ml.k'), accepted('moved.l');

-- PostgreSQL works out a call on literals when it plans. A kept plan must not outlive the kind.
CALL ckpt.kind_create('ml.k', '{"const": 1}');
PREPARE verdict AS SELECT ckpt.is_valid('ml.k', '1');
PREPARE shown AS SELECT ckpt.json_schema('ml.k');
EXECUTE verdict;
EXECUTE shown;
CALL ckpt.kind_create('ml.next', '{"const": 2}');
ALTER DOMAIN ml.k RENAME TO former;
ALTER DOMAIN ml.next RENAME TO k;
EXECUTE verdict;
EXECUTE shown;
DROP DOMAIN ml.k;
SELECT outcomes('EXECUTE verdict');
CALL ckpt.kind_create('ml.k', '{"const": 3}');
EXECUTE shown;

-- The owner may add constraints. The kind is still its schema.
ALTER DOMAIN ml.k SET NOT NULL;
ALTER DOMAIN ml.k ADD CONSTRAINT a_small CHECK (pg_column_size(VALUE) < 1000);
ALTER DOMAIN ml.k RENAME CONSTRAINT "ml.k" TO renamed;
SELECT accepted('ml.k'), outcomes($$SELECT '1'::ml.k$$);

-- Constraints that kind_create would not have made
ALTER DOMAIN ml.k DROP CONSTRAINT renamed;
SELECT outcomes('EXECUTE shown');
SELECT report_of($$SELECT ckpt.is_valid('ml.k', '3')$$);
CREATE FUNCTION assert_kind(jsonb, jsonb, jsonb, text, boolean, text) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN true;
CREATE FUNCTION with_constraints(VARIADIC checks text[]) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    FOR i IN 1 .. cardinality(checks) LOOP
        EXECUTE 'ALTER DOMAIN ml.k ADD CHECK ' || checks[i];
    END LOOP;
    SELECT concat_ws(': ', state, nullif(detail, '')) INTO result FROM error_of($q$SELECT ckpt.assert_valid('ml.k', '3')$q$);
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
    RETURN result;
END $$;
SELECT with_constraints(c) FROM unnest(ARRAY[
    $$(ckpt.assert_kind('true', VALUE, '{}', '07', false, 'ml.k'))$$,
    $$(ckpt.assert_kind('true', VALUE, '{}', '07', false, 'ml.k')) NOT VALID$$,
    $$(ckpt.assert_kind('true', VALUE, '{}', '07', false, 'ml.k') AND VALUE <> '3')$$,
    $$(ckpt.assert_kind('true', VALUE -> 'a', '{}', '07', false, 'ml.k'))$$,
    $$(ckpt.assert_kind('true', '1', '{}', '07', false, 'ml.k'))$$,
    $$(ckpt.assert_kind(VALUE, VALUE, '{}', '07', false, 'ml.k'))$$,
    $$(ckpt.assert_kind(NULL, VALUE, '{}', '07', false, 'ml.k'))$$,
    $$(ckpt.assert_kind('true', VALUE, '{}', NULL, false, 'ml.k'))$$,
    $$(public.assert_kind('true', VALUE, '{}', '07', false, 'ml.k'))$$,
    $$(ckpt.assert_kind('true', VALUE, '{}', '05', false, 'ml.k'))$$,
    $$(true)$$]) AS c;
SELECT with_constraints($$(ckpt.assert_kind('true', VALUE, '{}', '07', false, 'ml.k'))$$,
                        $$(ckpt.assert_kind('false', VALUE, '{}', '07', false, 'ml.k'))$$);
SELECT left(with_constraints(c), 5) FROM unnest(ARRAY[
    $$(ckpt.assert_kind('{"type": 1}', VALUE, '{}', '07', false, 'ml.k'))$$,
    $$(ckpt.assert_kind('true', VALUE, '1', '07', false, 'ml.k'))$$]) AS c;

-- Types that never were kinds
CREATE DOMAIN ml.over_kind AS ml."select";
CREATE DOMAIN ml.over_text AS text CHECK (VALUE <> '');
CREATE TABLE ml.a_table ();
SELECT name, state, detail
FROM unnest('{ml.over_kind, ml.over_text, ml.a_table, ml._select, pg_catalog.jsonb}'::text[]) AS name,
     error_of(format('SELECT ckpt.is_valid(%L, ''1'')', name));
ALTER DOMAIN ml.k ADD CHECK (ckpt.assert_kind('true', VALUE, '{}', '05', false, 'ml.k'));
SELECT count(*) FROM ckpt.user_kinds WHERE kind ~ '^ml.(k|over_.*)$';

-- The name in a constraint gives no way to lend one kind another's schema.
SELECT ckpt.assert_kind('true', '1', '{}', '2020-12', false, 'ml."select"');
SELECT ckpt.is_valid('ml.select', '1'), state_of($$SELECT '1'::ml.select$$);
