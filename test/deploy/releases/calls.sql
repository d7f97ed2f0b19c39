-- In a restored dump of a release: the statements that the installed version has the routines for.
\ir ../../lib/catalog_calls.sql
\ir pure_calls.sql
\ir members.sql

CREATE TABLE calls AS
    SELECT row_number() OVER () AS id, substring(statement FROM 'ckpt\.(\w+)') AS name, statement, pure
    FROM (SELECT statement, false FROM catalog_calls UNION ALL SELECT *, statement !~ '^CALL' FROM pure_calls) AS all_calls (statement, pure)
    WHERE ARRAY(SELECT name[1] FROM regexp_matches(statement, 'ckpt\.(\w+)\(', 'g') AS name)
          <@ ARRAY(SELECT proname::text FROM routines)
      AND (statement !~ 'files =>' OR to_regproc('ckpt.files_expire') IS NOT NULL);

-- The dumps from before manifests had files lack this key.
UPDATE calls SET statement = replace(statement, '''a/run''', '''a/backups''') WHERE to_regproc('ckpt.files_expire') IS NULL;

-- Trigger functions are called by the dump's own tables.
CREATE VIEW uncalled AS
    SELECT proname FROM routines
    WHERE NOT private AND proname NOT IN (SELECT name FROM calls) AND oid NOT IN (SELECT tgfoid FROM pg_trigger);

-- What a statement returns or raises.
CREATE FUNCTION result_of(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE format('SELECT ARRAY(SELECT r::text FROM (%s) AS r)', statement) INTO result;
    RETURN result;
EXCEPTION WHEN OTHERS THEN
    RETURN format('FAILED %s: %s', SQLSTATE, SQLERRM);
END $$;
