-- After calls.sql: declares the library's functions in ways that it does not expect, as SQL of another version might.
CREATE SCHEMA other;

CREATE FUNCTION sample_of(type regtype) RETURNS text LANGUAGE sql
RETURN format('%L::%s', CASE WHEN type::text LIKE '%[]' THEN '{}'
                             WHEN type = 'uuid'::regtype THEN repeat('1', 32)
                             WHEN type = 'timestamptz'::regtype THEN 'epoch'
                             ELSE '1' END, type);

-- Every C routine that SQL can wrap, with statements that call it as other.NAME. One with no statement gets samples.
CREATE TABLE probes AS
    SELECT proname, prosrc, prokind = 'p' AS is_procedure, proisstrict, proargtypes::oid[] AS types,
           pg_get_function_arguments(oid) AS arguments, pg_get_function_result(oid) AS result,
           coalesce(regexp_replace(statement, 'ckpt\.', 'other.'),
                    format('%s other.%I(%s)', CASE prokind WHEN 'p' THEN 'CALL' ELSE 'SELECT' END, proname,
                           (SELECT string_agg(sample_of(type), ', ') FROM unnest(proargtypes) AS type))) AS statement
    FROM routines LEFT JOIN calls ON name = proname
    WHERE prolang = (SELECT oid FROM pg_language WHERE lanname = 'c')
      AND NOT (proargtypes::oid[] || prorettype) && '{trigger, internal, cstring}'::regtype[]::oid[];

CREATE FUNCTION heading(probe probes, name text, arguments text, result text) RETURNS text LANGUAGE sql
RETURN format('CREATE %s other.%I(%s) %s', CASE WHEN probe.is_procedure THEN 'PROCEDURE' ELSE 'FUNCTION' END,
              name, arguments, 'RETURNS ' || result);

CREATE FUNCTION in_c(probe probes, name text, arguments text, result text) RETURNS text LANGUAGE sql
RETURN format('%s %s LANGUAGE c AS %L, %L;', heading(probe, name, arguments, result),
              CASE WHEN probe.proisstrict THEN 'STRICT' END, '$libdir/ckpt', probe.prosrc);

-- Declares the routine with so many arguments. The statement's first ones are kept, and the rest are NULL.
CREATE FUNCTION shortened(probe probes, declared integer, kept integer) RETURNS text LANGUAGE sql
BEGIN ATOMIC
    SELECT format('%s %s LANGUAGE sql AS $$ %s other.declared(%s) $$',
                  in_c(probe, 'declared', string_agg(type::regtype::text, ', '), probe.result),
                  heading(probe, probe.proname, probe.arguments, probe.result),
                  CASE WHEN probe.is_procedure THEN 'CALL' ELSE 'SELECT * FROM' END,
                  string_agg(CASE WHEN n <= kept THEN '$' || n ELSE 'NULL' END, ', '))
    FROM unnest(probe.types) WITH ORDINALITY AS argument (type, n) WHERE n <= declared;
END;

-- How many rows the statement gives under these declarations, or how it fails. Nothing is left behind.
CREATE FUNCTION outcome_of(probe probes, declarations text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    rows bigint;
    hint text;
BEGIN
    -- After a crash, the server log's last line of these names the case.
    RAISE LOG 'trying % under %', probe.statement, declarations;
    EXECUTE declarations;
    EXECUTE probe.statement;
    GET DIAGNOSTICS rows = ROW_COUNT;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION
    WHEN SQLSTATE 'UNDO0' THEN RETURN rows || ' rows';
    WHEN OTHERS THEN
        GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
        RETURN CASE WHEN SQLSTATE = '55000' AND hint LIKE '%ALTER EXTENSION ckpt UPDATE%' THEN 'outdated'
                    ELSE SQLSTATE || ': ' || SQLERRM END;
END $$;

CREATE TABLE outcomes AS
    SELECT 'fewer arguments' AS kind, kept AS count, statement, outcome_of(p, shortened(p, kept, kept)) AS got,
           outcome_of(p, shortened(p, cardinality(types), kept)) AS usual
    FROM probes AS p, generate_series(0, cardinality(types) - 1) AS kept
    UNION ALL
    SELECT 'fewer columns', 1, statement,
           outcome_of(p, in_c(p, proname, arguments, regexp_replace(result, ', [^,]*$', ')'))),
           outcome_of(p, in_c(p, proname, arguments, result))
    FROM probes AS p WHERE result LIKE 'TABLE(%,%'
    UNION ALL
    SELECT 'more columns', more, statement,
           outcome_of(p, in_c(p, proname, arguments, left(result, -1) || extra_columns || ')')),
           outcome_of(p, in_c(p, proname, arguments, result))
    FROM probes AS p, (VALUES (1), (40)) AS counts (more),
         LATERAL (SELECT string_agg(format(', extra_%s text', n), '') FROM generate_series(1, more) AS n) AS e (extra_columns)
    WHERE result LIKE 'TABLE(%';
