-- No view can be written through, by anyone.
\i test/lib/helpers.sql
\i test/lib/teams.sql
\i test/lib/compact.sql
CALL fill_every_table('a');
CREATE ROLE regress_all_data IN ROLE pg_read_all_data, pg_write_all_data;
CALL ckpt.grant_access('regress_all_data', 'admin');
CALL ckpt.migration_register('source', 1, 'bookmark_step(jsonb)');

CREATE VIEW writes AS
    SELECT relname, obj_description(c.oid, 'pg_class') ~ '^private:' AS private, format(shape, c.oid::regclass, attname) AS statement
    FROM pg_class AS c JOIN pg_attribute ON attrelid = c.oid AND attnum = 1,
         (VALUES ('INSERT INTO %s (%I) VALUES (NULL)'), ('UPDATE %s SET %I = %2$I'), ('DELETE FROM %s'),
                 ('DELETE FROM %s WHERE false'), ('WITH d AS (DELETE FROM %s RETURNING 1) SELECT')) AS shapes (shape)
    WHERE relnamespace = 'ckpt'::regnamespace AND relkind = 'v';
CREATE FUNCTION rows_of(name regclass) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY EXECUTE format('SELECT t::text FROM %s AS t', name);
END $$;
CREATE FUNCTION contents() RETURNS text LANGUAGE sql
    RETURN (SELECT md5(string_agg(relname || line, '' ORDER BY relname, line))
            FROM (SELECT relname, rows_of(oid) AS line FROM pg_class
                  WHERE relnamespace = 'ckpt'::regnamespace AND relkind = 'r') AS lines);
SELECT contents() AS before \gset

-- Each public view names calls that exist.
SELECT DISTINCT private, state, hint = 'Use ckpt''s functions.' AS general_hint FROM writes, error_of(statement) ORDER BY 1;
SELECT DISTINCT relname, call[1] AS unknown_call
FROM writes, error_of(statement), regexp_matches(hint, 'ckpt\.(\w+)', 'g') AS call
WHERE call[1] NOT IN (SELECT proname FROM pg_proc WHERE pronamespace = 'ckpt'::regnamespace);

DELETE FROM ckpt.cursors WHERE key = 'a/main';
COPY ckpt.cursors (key) FROM stdin;
\.
CREATE VIEW my_cursors AS TABLE ckpt.cursors;
UPDATE my_cursors SET checkpoint_id = 1;
-- Before PostgreSQL 17, MERGE takes no view at all.
SELECT state_of('MERGE INTO ckpt.cursors USING (SELECT) AS s ON true WHEN MATCHED THEN DELETE')
       = CASE WHEN current_setting('server_version_num')::integer < 170000 THEN '0A000' ELSE '42501' END AS merge_is_refused;

SET ROLE regress_all_data;
SELECT DISTINCT state FROM writes, error_of(statement) WHERE NOT private;
RESET ROLE;

-- A replica session fires no trigger on a view. What the planner cannot refuse, such as an INSERT, is dropped.
SET session_replication_role = replica;
DELETE FROM ckpt.cursors WHERE key = 'a/main';
UPDATE my_cursors SET checkpoint_id = 1;
SELECT count(state_of(statement)) > 0 AS tried FROM writes;
CREATE TABLE copied AS SELECT key FROM ckpt.cursors;
DELETE FROM copied USING ckpt.cursors WHERE cursors.key = copied.key;
-- The private tables keep their guard, for all but a superuser.
SET ROLE regress_all_data;
UPDATE ckpt.key_data SET fence = 1;
INSERT INTO ckpt.migration_data VALUES ('x', 0, 'public', 'f', NULL, 'postgres');
RESET ROLE;
RESET session_replication_role;

SELECT contents() = :'before' AS unchanged;
DROP ROLE regress_all_data;
