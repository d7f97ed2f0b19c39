-- No role short of admin gets round a fence.
\i test/lib/teams.sql
CALL fill_every_table('a');
\i test/lib/catalog_calls.sql
CREATE ROLE regress_writer;
CREATE ROLE regress_all_data IN ROLE pg_read_all_data, pg_write_all_data;
CREATE ROLE regress_granted;
CALL ckpt.grant_access('regress_writer', 'write');
CALL ckpt.grant_access('regress_all_data', 'write');
CALL ckpt.grant_access('regress_granted', 'write');
GRANT SELECT, INSERT, UPDATE, DELETE, TRUNCATE ON ALL TABLES IN SCHEMA ckpt TO regress_granted;

-- SQL writes to every table, and to every view that PostgreSQL could write through, whatever privileges a role has.
CREATE VIEW writes AS
    SELECT relkind, format(shape, c.oid::regclass, attname) AS statement
    FROM pg_class AS c JOIN pg_attribute ON attrelid = c.oid AND attnum = 1,
         (VALUES ('INSERT INTO %s (%I) VALUES (NULL)'), ('UPDATE %s SET %I = %2$I'), ('DELETE FROM %s'), ('TRUNCATE %s'),
                 ('MERGE INTO %s USING (SELECT) AS s ON true WHEN MATCHED THEN DELETE')) AS shapes (shape)
    WHERE relnamespace = 'ckpt'::regnamespace
      AND (relkind = 'r' OR relkind = 'v' AND shape !~ '^(TRUNCATE|MERGE)' AND pg_column_is_updatable(c.oid, 1::int2, true));
SELECT role_name, relkind, array_agg(DISTINCT attempt(statement, role_name)) AS states
FROM writes, unnest('{regress_writer,regress_all_data,regress_granted}'::text[]) AS role_name
GROUP BY 1, 2 ORDER BY 1, 2;

SET ROLE regress_all_data;
COPY ckpt.grant_data FROM stdin;
\.
UPDATE ckpt.key_data SET fence = 1;
UPDATE ckpt.cursors SET checkpoint_id = 1;
RESET ROLE;

-- Nor can the guard be taken away.
SELECT statement, attempt(statement, 'regress_all_data') AS all_data, attempt(statement, 'regress_granted') AS granted
FROM (VALUES ('ALTER TABLE ckpt.key_data DISABLE TRIGGER guard_table'),
             ('DROP TRIGGER guard_table ON ckpt.key_data'),
             ('SET session_replication_role = replica'),
             ('CREATE TEMP TABLE child () INHERITS (ckpt.key_data)'),
             ('CREATE RULE skip AS ON UPDATE TO ckpt.key_data DO INSTEAD NOTHING'),
             ('CREATE TRIGGER t BEFORE UPDATE ON ckpt.key_data EXECUTE FUNCTION suppress_redundant_updates_trigger()'),
             ('SELECT ckpt.doctor_checks(''0'', 0)'),
             ('SELECT ckpt.migration_fault(''source'', 1)'),
             ('SET ckpt.notify = on')) AS tries (statement);

-- pg_write_all_data may set any sequence back. The next token is still above the fence.
SELECT ckpt.lease_acquire('a/leased', 'worker-1', '1 min') AS before \gset
SET ROLE regress_all_data;
SELECT setval('ckpt.lease_serial', 1, false);
SELECT ckpt.lease_acquire('a/leased', 'worker-1', '1 min') > :before AS above;
RESET ROLE;

-- Temporary tables and a schema of look-alikes, ahead of pg_catalog, change nothing.
CREATE SCHEMA lookalike AUTHORIZATION regress_writer;
CALL ckpt.revoke_access('regress_writer');
CALL ckpt.grant_access('regress_writer', 'write', 'a/main');
SET ROLE regress_writer;
CREATE TEMP TABLE key_data AS SELECT 'a/main' AS key, 1 AS fence;
CREATE TEMP TABLE grant_data AS SELECT '' AS prefix, 'regress_writer'::regrole AS grantee, 'admin' AS level;
CREATE TEMP TABLE pg_roles AS SELECT 0::oid AS oid, 'x'::name AS rolname;
CREATE FUNCTION lookalike.has_access(text, text) RETURNS boolean LANGUAGE sql RETURN true;
CREATE FUNCTION lookalike.starts_with(text, text) RETURNS boolean LANGUAGE sql RETURN true;
CREATE FUNCTION lookalike.yes(numeric, numeric) RETURNS boolean LANGUAGE sql RETURN true;
CREATE OPERATOR lookalike.>= (LEFTARG = numeric, RIGHTARG = numeric, FUNCTION = lookalike.yes);
CREATE OPERATOR lookalike.= (LEFTARG = numeric, RIGHTARG = numeric, FUNCTION = lookalike.yes);
SET search_path = pg_temp, lookalike, pg_catalog, ckpt, public;
SELECT 1.0 >= 2.0 AS in_force, has_access('a/leased', 'admin') AS in_force;
SELECT attempt($$SELECT fence_check('a/main', 1)$$, current_user) AS stale,
       attempt($$SELECT fence_check('a/main', 987654321)$$, current_user) AS current,
       attempt($$CALL fence_reset('a/main', 1)$$, current_user) AS reset,
       attempt($$SELECT cursor_get('a/leased')$$, current_user) AS other_key;
SELECT key FROM status;
RESET search_path;
RESET ROLE;

-- "The caller" is current_user: a SECURITY DEFINER function lends its owner's access, and a view does not.
CREATE FUNCTION lent_cursor() RETURNS bigint LANGUAGE sql SECURITY DEFINER
    RETURN (SELECT count(*) FROM ckpt.cursor_get(key_of('a')));
CREATE VIEW lent_status AS SELECT key FROM ckpt.status;
GRANT SELECT ON lent_status TO PUBLIC;
SET ROLE regress_writer;
SELECT lent_cursor(), attempt($$SELECT ckpt.cursor_get(key_of('a'))$$, current_user) AS afterwards;
TABLE lent_status;
RESET ROLE;

SET client_min_messages = warning;
DROP OWNED BY regress_writer, regress_all_data, regress_granted;
DROP ROLE regress_writer, regress_all_data, regress_granted;
