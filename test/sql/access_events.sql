-- Who sees which events, that no ordinary role can tamper with them, and that nothing shows a token.
\i test/lib/helpers.sql
\i test/lib/teams.sql
\i test/lib/compact.sql
SET client_min_messages = error;
-- Lease tokens become numbers that a search can find, as the outside ones are.
SELECT setval('ckpt.lease_serial', 987654000);
CALL fill_every_table('a');
CALL ckpt.migration_register('source', 1, 'bookmark_step(jsonb)');
\i test/lib/catalog_calls.sql
CREATE ROLE regress_reader;
CREATE ROLE regress_writer;
CREATE ROLE regress_key_admin;
CREATE ROLE regress_team_admin IN ROLE pg_read_all_data, pg_write_all_data;
CREATE ROLE regress_operator;
CALL ckpt.grant_access('regress_reader', 'read');
CALL ckpt.grant_access('regress_writer', 'write');
CALL ckpt.grant_access('regress_key_admin', 'admin', 'a/paused');
CALL ckpt.grant_access('regress_team_admin', 'admin', 'a/');
CALL ckpt.grant_access('regress_operator', 'admin');
CALL ckpt.grant_access('pg_monitor', 'read', 'a/');
ALTER FUNCTION bookmark_step OWNER TO regress_operator;

-- A role runs a statement and then a query, whose rows are returned as one text. The statement is undone.
CREATE FUNCTION seen_after(statement text, role_name text, query text, OUT seen text) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('role', role_name, true);
    EXECUTE statement;
    EXECUTE format($q$SELECT string_agg(r::text, ' ' ORDER BY r::text COLLATE "C") FROM (%s) AS r$q$, query) INTO seen;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
END $$;

-- These calls leave an event, in their caller's name and with the reason. No other does.
SET ckpt.reason = 'ticket 7';
SELECT name, seen FROM catalog_calls, seen_after(statement, 'regress_operator', $$
    SELECT key, event FROM ckpt.events WHERE reason = 'ticket 7' AND role_name = 'regress_operator'$$)
WHERE seen IS NOT NULL;
RESET ckpt.reason;

-- The events of grants are for an admin of their prefix, also where a key has the same name.
CALL ckpt.leases_revoke(1);
SELECT role_name, seen_after('SELECT', role_name, $$
    SELECT DISTINCT key, event FROM ckpt.events WHERE key IN ('', 'a/', 'a/paused')$$)
FROM unnest('{pg_signal_backend, regress_reader, regress_writer, regress_key_admin, regress_team_admin,
              regress_operator}'::text[]) AS role_name;

-- A function in WHERE is not shown the hidden ones.
CREATE FUNCTION trip(event text) RETURNS boolean LANGUAGE plpgsql IMMUTABLE COST 0.0000001
    AS $$BEGIN IF event = 'grant_access' THEN RAISE 'shown'; END IF; RETURN true; END$$;
SELECT role_name, attempt('SELECT count(*) FROM ckpt.events WHERE trip(event)', role_name)
FROM unnest('{regress_writer, regress_operator}'::text[]) AS role_name;

-- A team's admin who also has pg_write_all_data can neither add, change nor remove an event.
SELECT statement, attempt(statement, 'regress_team_admin') FROM unnest(ARRAY[
    $$INSERT INTO ckpt.event_data VALUES ('a/main', 99, now(), 'key_pause', 'postgres', NULL, '{}')$$,
    $$INSERT INTO ckpt.events (key, event) VALUES ('a/main', 'key_pause')$$,
    $$UPDATE ckpt.event_data SET role_name = 'postgres'$$,
    $$UPDATE ckpt.events SET role_name = 'postgres'$$,
    $$DELETE FROM ckpt.event_data$$,
    $$DELETE FROM ckpt.events$$,
    $$TRUNCATE ckpt.event_data$$,
    $$SELECT ckpt.prune('0', 1)$$,
    $$CREATE TRIGGER t BEFORE INSERT ON ckpt.event_data FOR EACH ROW EXECUTE FUNCTION ckpt.guard_bookmark()$$,
    $$ALTER EXTENSION ckpt DROP TABLE ckpt.event_data$$]) AS statement;

-- Nor can they act without one: not beside a table of the same name, and not by dropping the key afterwards.
SELECT seen_after($$CREATE TEMP TABLE event_data (LIKE ckpt.event_data);
                    CALL ckpt.key_pause('a/legacy'); CALL ckpt.key_drop('a/legacy'); CALL ckpt.key_resume('a/legacy')$$,
                  'regress_team_admin', $$SELECT event_id, event, role_name FROM ckpt.events WHERE key = 'a/legacy'$$);

-- No view shows a token after any call, though a manifest holds one. The table that has them is there to be found.
SELECT ckpt.manifest_put('a/backups', 'with token', '{"fencingToken": 987654321}', NULL, 987654321),
       ckpt.manifest_report('a/backups', 'with token', true, now());
SELECT string_agg(format($$SELECT %L FROM %1$s AS v WHERE v::text ~ '(?<![.\w])987654\d{3}'$$, oid::regclass), ' UNION ') AS search
FROM pg_class
WHERE relnamespace = 'ckpt'::regnamespace
  AND (relkind = 'v' AND obj_description(oid, 'pg_class') !~ '^private:' OR relname = 'key_data') \gset
SELECT DISTINCT seen_after(statement, 'none', :'search') FROM catalog_calls WHERE writes;

-- Nor does a call that needs only read.
SELECT name AS shows_token FROM catalog_calls WHERE needs = 'read' AND seen_after('SELECT', 'regress_reader', statement) ~ '987654\d{3}';

-- Nor does an error: for a stale token, for a repeated call, or on keys that are paused or dropped.
CREATE FUNCTION error_after(first text, statement text, OUT error text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE first;
    error := error_of(statement);
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
END $$;
CREATE PROCEDURE on_every_key(action text) LANGUAGE plpgsql AS $$
DECLARE
    key text;
BEGIN
    IF action = 'key_drop' THEN
        CALL ckpt.manifest_release('a/run', 'imported', 'audit');
    END IF;
    FOR key IN SELECT s.key FROM ckpt.status AS s LOOP
        EXECUTE format('CALL ckpt.%I(%L)', action, key);
    END LOOP;
END $$;
SELECT left(substr(error, 2), 5) AS state, bool_or(error ~ '987654\d{3}') AS shows_token
FROM catalog_calls,
     LATERAL (VALUES ('SELECT', replace(statement, '987654321', '987654320')), (statement, statement),
                     ($$CALL on_every_key('key_pause')$$, statement), ($$CALL on_every_key('key_drop')$$, statement))
         AS cases (first, second),
     error_after(first, second)
WHERE writes GROUP BY 1 ORDER BY 1;

DROP OWNED BY regress_operator;
DROP ROLE regress_reader, regress_writer, regress_key_admin, regress_team_admin, regress_operator;
