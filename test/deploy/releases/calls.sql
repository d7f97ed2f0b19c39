-- In a restored dump of a release: the statements that the installed version has the routines for.
\ir ../../lib/catalog_calls.sql
\ir pure_calls.sql
\ir members.sql

CREATE TABLE calls AS
    SELECT row_number() OVER () AS id, substring(statement FROM 'ckpt\.(\w+)') AS name, statement
    FROM (SELECT statement FROM catalog_calls UNION ALL TABLE pure_calls) AS all_calls
    WHERE ARRAY(SELECT name[1] FROM regexp_matches(statement, 'ckpt\.(\w+)\(', 'g') AS name)
          <@ ARRAY(SELECT proname::text FROM routines);

-- Trigger functions are called by the dump's own tables.
CREATE VIEW uncalled AS
    SELECT proname FROM routines
    WHERE NOT private AND proname NOT IN (SELECT name FROM calls) AND oid NOT IN (SELECT tgfoid FROM pg_trigger);

-- The columns are named now, so that the view gives the same after an update has added some.
SELECT 'CREATE VIEW view_rows (content) AS '
       || string_agg(format('SELECT %L || v::text FROM (SELECT * FROM %1$s) AS v', name), ' UNION ALL ')
FROM public_views \gexec

-- What a statement returns or raises, and the rows that it takes from the views and adds to them. It is rolled back.
CREATE FUNCTION result_of(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    before text[] := ARRAY(TABLE view_rows);
    result text := 'done';
BEGIN
    IF statement LIKE 'CALL %' THEN
        EXECUTE statement;
    ELSE
        EXECUTE format('SELECT ARRAY(SELECT r::text FROM (%s) AS r)', statement) INTO result;
    END IF;
    result := concat_ws(' ', result, 'removes', ARRAY(SELECT unnest(before) EXCEPT TABLE view_rows ORDER BY 1),
                                     'adds', ARRAY(TABLE view_rows EXCEPT SELECT unnest(before) ORDER BY 1));
    RAISE SQLSTATE 'UNDO0';
EXCEPTION
    WHEN SQLSTATE 'UNDO0' THEN RETURN regexp_replace(result, '\d{4}-\d\d-\d\d[ T][\d:.]+', 'TIME', 'g');
    WHEN OTHERS THEN RETURN format('FAILED %s: %s', SQLSTATE, SQLERRM);
END $$;
