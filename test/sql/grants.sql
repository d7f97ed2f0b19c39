-- grant_access and revoke_access: matching, delegation, bad input, and the life of a role.
\i test/lib/helpers.sql
CREATE ROLE regress_team;
CREATE ROLE regress_worker IN ROLE regress_team;
CREATE ROLE regress_aloof NOINHERIT IN ROLE regress_team;
CREATE ROLE "regress_Odd ""name""";
CREATE FUNCTION level_on(key text) RETURNS text LANGUAGE sql
    RETURN (SELECT level FROM unnest('{admin,write,read}'::text[]) AS level WHERE ckpt.has_access(key, level) LIMIT 1);

-- The highest match wins, not the longest. A prefix is plain bytes.
CALL ckpt.grant_access('regress_team', 'write', 'a/');
CALL ckpt.grant_access('regress_worker', 'read', 'a/low/');
CALL ckpt.grant_access('regress_worker', 'admin', 'a/high/');
CALL ckpt.grant_access('regress_worker', 'read', '%_');
CALL ckpt.grant_access('regress_Odd "name"', 'read', 'é');
SELECT * FROM ckpt.grants ORDER BY prefix;
SET ROLE regress_worker;
SELECT key, level_on(key) FROM unnest('{a,a/,a/x,A/x,a/low/x,a/high,a/high/x,xy,%_x}'::text[]) AS key;
SELECT * FROM report_of($$SELECT ckpt.fence_check('b/x', 1)$$);

-- An admin hands on what lies under its prefix, and nothing wider.
SELECT prefix, state_of(format($$CALL ckpt.grant_access('regress_aloof', 'admin', %L)$$, prefix)) AS "grant",
       state_of(format($$CALL ckpt.revoke_access('regress_aloof', %L)$$, prefix)) AS revoke
FROM unnest('{a/high/,a/high/x,a/high,a/,""}'::text[]) AS prefix;
SELECT * FROM ckpt.grants;

-- One refused key refuses a whole batch.
SELECT state_of($$CALL ckpt.bookmark_put_batch('[{"key": "a/x", "owner": "o", "schema_version": 1, "data": 1},
                                                 {"key": "b/x", "owner": "o", "schema_version": 1, "data": 1}]')$$);
RESET ROLE;
SELECT count(*) FROM ckpt.status;

-- As with any privilege, a member that does not inherit has to SET ROLE first.
SET ROLE regress_aloof;
SELECT level_on('a/x');
RESET ROLE;

-- Granting again replaces the level. A revoke takes narrower prefixes too, and a rollback takes a grant back.
CALL ckpt.grant_access('regress_team', 'read', 'a/');
CALL ckpt.revoke_access('regress_worker', 'a/');
SET ROLE regress_worker;
SELECT level_on('a/x'), level_on('a/high/x');
RESET ROLE;
BEGIN;
CALL ckpt.grant_access('regress_worker', 'admin');
SET ROLE regress_worker;
SELECT level_on('b/x');
ROLLBACK;
SET ROLE regress_worker;
SELECT level_on('b/x');
RESET ROLE;
BEGIN;
SAVEPOINT s;
CALL ckpt.grant_access('regress_worker', 'admin');
SET ROLE regress_worker;
SELECT level_on('b/x');
ROLLBACK TO s;
SET LOCAL ROLE regress_worker;
SELECT level_on('b/x');
COMMIT;

SELECT call, state_of('CALL ckpt.' || call) FROM (VALUES
    ($$grant_access('regress_nobody', 'read')$$), ($$grant_access('regress_team', 'owner')$$),
    ($$grant_access('', 'read')$$), ($$grant_access(NULL, 'read')$$), ($$grant_access('regress_team', NULL)$$),
    ($$grant_access('regress_team', 'read', NULL)$$), ($$grant_access('regress_team', 'read', E'a\n')$$),
    ($$grant_access('regress_team', 'read', repeat('x', 2001))$$), ($$revoke_access('regress_nobody')$$),
    ($$revoke_access(NULL)$$), ($$revoke_access('regress_team', NULL)$$)) AS calls (call);

-- A grant follows its role through a rename, and ends with it: a new role of either name starts with nothing.
ALTER ROLE regress_worker RENAME TO regress_renamed;
CREATE ROLE regress_worker;
SET ROLE regress_renamed;
SELECT level_on('a/high/x');
SET ROLE regress_worker;
SELECT level_on('a/high/x');
RESET ROLE;
SELECT DISTINCT role_name FROM ckpt.grants ORDER BY 1;
DROP ROLE regress_renamed;
CREATE ROLE regress_renamed;
SET ROLE regress_renamed;
SELECT level_on('a/high/x');
RESET ROLE;
SELECT DISTINCT role_name FROM ckpt.grants ORDER BY 1;

DROP ROLE regress_team, regress_worker, regress_renamed, regress_aloof, "regress_Odd ""name""";
