-- What a user may have built on the installed version, after members.sql: a view and a BEGIN ATOMIC body on each
-- public function and view. Neither can hold a CALL.
CREATE SCHEMA mine;

CREATE TEMP VIEW uses (name, query) AS
    SELECT proname || '_' || oid,
           format(CASE prokind WHEN 'a' THEN 'SELECT ckpt.%I(%s)'
                               ELSE CASE prorettype WHEN 'void'::regtype THEN 'SELECT ckpt.%I(%s)::text'
                                                    ELSE 'SELECT * FROM ckpt.%I(%s)' END END,
                  proname, (SELECT string_agg('NULL::' || replace(type::regtype::text, 'anyelement', 'integer'), ', ')
                            FROM unnest(proargtypes) AS type))
    FROM routines WHERE NOT private AND prokind <> 'p' AND prorettype <> 'trigger'::regtype
    UNION ALL
    SELECT name::text, format('SELECT * FROM %s', name) FROM public_views;

SELECT format('CREATE VIEW mine.%I AS %s', name, query),
       format('CREATE FUNCTION mine.%I() RETURNS SETOF mine.%1$I LANGUAGE sql BEGIN ATOMIC %s; END', name, query)
FROM uses \gexec

SELECT format('GRANT EXECUTE ON ROUTINE %s TO operator', oid::regprocedure) FROM routines WHERE NOT private \gexec

CREATE TABLE granted AS SELECT proname FROM routines WHERE NOT private;

CREATE VIEW lost_grants AS
    SELECT proname FROM granted LEFT JOIN routines USING (proname)
    WHERE NOT EXISTS (SELECT FROM pg_proc, aclexplode(proacl)
                      WHERE oid = routines.oid AND pg_get_userbyid(grantee) = 'operator');

-- The views on the one function that the update has to create anew, since it gains arguments.
CREATE VIEW on_recreated AS
    SELECT format('mine.%I', viewname) AS view FROM pg_views WHERE schemaname = 'mine' AND viewname ~ '^manifest_put_';
