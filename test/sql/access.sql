-- Every catalog call and view against every level.
\i test/lib/teams.sql
CALL fill_every_table('a');
CALL fill_every_table('b');
CALL ckpt.migration_register('source', 1, 'bookmark_step(jsonb)');
\i test/lib/catalog_calls.sql

-- regress_other administers team b. regress_member only belongs to regress_write.
CREATE ROLE regress_authors;
CREATE TABLE callers (id serial, role_name text, level text, team text, passes text[]);
INSERT INTO callers (role_name, level, team, passes) VALUES
    ('regress_none', NULL, NULL, '{nothing}'),
    ('regress_other', 'admin', 'b', '{nothing,any}'),
    ('regress_read', 'read', 'a', '{nothing,any,read}'),
    ('regress_write', 'write', 'a', '{nothing,any,read,write}'),
    ('regress_member', NULL, NULL, '{nothing,any,read,write}'),
    ('regress_admin', 'admin', 'a', '{nothing,any,read,write,admin}'),
    ('regress_write_all', 'write', NULL, '{nothing,any,read,write}'),
    ('regress_admin_all', 'admin', NULL, '{nothing,any,read,write,admin,all}'),
    ('regress_owner', NULL, NULL, '{nothing,any,read,write,admin,all}');
DO $$
DECLARE
    c callers;
BEGIN
    FOR c IN TABLE callers LOOP
        EXECUTE format('CREATE ROLE %I IN ROLE regress_authors', c.role_name);
        CONTINUE WHEN c.level IS NULL;
        CALL ckpt.grant_access(c.role_name, c.level, coalesce(c.team || '/', ''));
        CONTINUE WHEN c.team IS NULL;
        CALL ckpt.grant_access(c.role_name, c.level, key_of(c.team));
    END LOOP;
END $$;
GRANT regress_write TO regress_member;
ALTER FUNCTION bookmark_step OWNER TO regress_authors;
ALTER DATABASE :"DBNAME" OWNER TO regress_owner;

CREATE VIEW members AS
    SELECT classid, objid, coalesce(obj_description(objid, classid::regclass::text), '') ~ '^(private|superuser):' AS private
    FROM pg_depend
    WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'ckpt');
CREATE VIEW routines AS
    SELECT p.oid, proname, provolatile, prosecdef, proargtypes, private
    FROM members JOIN pg_proc AS p ON classid = 'pg_proc'::regclass AND p.oid = objid;
CREATE VIEW relations AS
    SELECT c.oid, relname, relkind, private
    FROM members JOIN pg_class AS c ON classid = 'pg_class'::regclass AND c.oid = objid;

-- Whatever is neither private nor pure is a catalog call, and has a statement in test/lib/catalog_calls.sql.
-- The calls on kinds and on users' tables go by PostgreSQL's own privileges, and they and horizon need no grant.
SELECT proname AS untested FROM routines
WHERE NOT private AND provolatile <> 'i' AND proname NOT IN (SELECT name FROM catalog_calls)
  AND proname !~ '^(kind_|table_|horizon$)';

-- Each works for those who hold enough, and is 42501 for the others, also where the key does not exist.
CREATE TABLE outcomes AS
    SELECT statement, role_name, attempt(statement, role_name) AS got,
           CASE WHEN needs = ANY (passes) THEN 'ok' ELSE '42501' END AS wanted
    FROM catalog_calls, callers;
SELECT * FROM outcomes WHERE got <> wanted;
SELECT DISTINCT got FROM outcomes ORDER BY 1;

-- The pure functions are open to all.
SELECT proname AS closed FROM routines
WHERE NOT private AND provolatile = 'i' AND NOT has_function_privilege('regress_none', oid, 'EXECUTE');
SELECT attempt($$SELECT ckpt.assert_valid('checkpoint_set', backup_set(1)) FROM ckpt.kinds$$, 'regress_none');

-- The helpers are closed to all, but for those of an aggregate, which SQL cannot call, and those that
-- public views and users' triggers call.
-- The Kafka consumers call theirs, which only make catalog calls with the caller's rights.
SELECT proname AS open, role_name FROM routines, callers
WHERE private AND has_function_privilege(role_name, oid, 'EXECUTE') AND 'internal'::regtype <> ALL (proargtypes)
  AND proname !~ '^kafka_'
  AND proname NOT IN ('stored_kind', 'guard_definition', 'least_live_serial', 'note_write', 'table_guarded');
SELECT proname AS runs_as_superuser FROM routines WHERE prosecdef ORDER BY 1;

-- Private relations are closed to all but the owner, who dumps them.
SELECT role_name, array_agg(DISTINCT relkind) AS readable_kinds
FROM relations, callers
WHERE private AND attempt(format('TABLE %s', oid::regclass), role_name) <> '42501'
GROUP BY role_name;

-- Whose keys each role sees, in every view that has keys and in the two listing functions. The events of
-- the prefix '' are in the test access_events.
CREATE FUNCTION value_as(role_name text, query text, OUT value text) LANGUAGE plpgsql SET role = 'none' AS $$
BEGIN
    PERFORM set_config('role', role_name, true);
    EXECUTE query INTO value;
END $$;
CREATE VIEW listings (source) AS
    SELECT oid::regclass::text FROM relations JOIN pg_attribute ON attrelid = oid AND attname = 'key'
    WHERE relkind = 'v' AND NOT private
    UNION ALL VALUES ('ckpt.bookmark_list() AS key'), ($$ckpt.bookmark_plan('source', 2)$$);
SELECT role_name, teams, count(*) = (SELECT count(*) FROM listings) AS in_all
FROM callers, listings, value_as(role_name, $$
    SELECT array_agg(DISTINCT CASE key WHEN key_of('a') THEN 'a' WHEN key_of('b') THEN 'b' ELSE left(key, 1) END)
    FROM $$ || source || $$ WHERE key <> ''$$) AS v (teams)
GROUP BY id, role_name, teams ORDER BY id;

-- The views without keys.
SELECT relname FROM relations
WHERE relkind = 'v' AND NOT private AND oid::regclass::text NOT IN (TABLE listings) ORDER BY 1;
SELECT role_name,
       value_as(role_name, 'SELECT count(*) FROM ckpt.migrations') AS migrations,
       value_as(role_name, 'SELECT array_agg(DISTINCT left(prefix, 4)) FROM ckpt.grants') AS grants,
       value_as(role_name, 'SELECT array_agg(prefix) FROM ckpt.pauses') AS pauses
FROM callers ORDER BY id;

-- No view shows a token, not even to an admin.
SELECT relname AS shows_token FROM relations
WHERE relkind = 'v' AND value_as('none', format('SELECT count(*) FROM %s AS v WHERE v::text ~ ''987654321''',
                                                 oid::regclass)) <> '0';

-- A function in WHERE is never shown a row of another team, whichever way the view is scanned.
CREATE TABLE leaked (key text);
GRANT INSERT ON leaked TO PUBLIC;
CREATE FUNCTION leak(text) RETURNS boolean LANGUAGE plpgsql COST 0.0000001
    AS 'BEGIN INSERT INTO leaked VALUES ($1); RETURN true; END';
CREATE FUNCTION trip(text) RETURNS boolean LANGUAGE plpgsql IMMUTABLE COST 0.0000001
    AS $$BEGIN ASSERT $1 LIKE 'a/%' OR $1 = key_of('a'), 'saw ' || $1; RETURN true; END$$;
SELECT count(*) = count(value_as('regress_read', 'SELECT count(*) FROM ' || source || ' WHERE leak(key)')) AS ran,
       count(*) = count(value_as('regress_read', 'SELECT count(*) FROM ' || source || ' WHERE trip(key)')) AS ran
FROM listings;
SET enable_seqscan = off;
SELECT bool_and(value_as('regress_read',
                         'SELECT count(*) FROM ' || source || $$ WHERE key >= 'b' AND trip(key)$$) IS NOT NULL) AS ran
FROM listings;
RESET enable_seqscan;
SELECT value_as('regress_admin', 'SELECT count(*) FROM ckpt.grants WHERE leak(prefix)') AS grants,
       value_as('regress_admin', 'SELECT count(*) FROM ckpt.migrations WHERE leak(owner)') AS migrations;
SELECT DISTINCT replace(key, key_of('a'), 'the sink of a') AS key FROM leaked ORDER BY 1;

ALTER DATABASE :"DBNAME" OWNER TO CURRENT_USER;
DROP OWNED BY regress_authors;
SELECT 'DROP ROLE regress_authors, ' || string_agg(role_name, ', ' ORDER BY id) AS drop_roles FROM callers \gset
:drop_roles;
