
DO $$
DECLARE
    routine record;
    given record;
BEGIN
    FOR routine IN
        SELECT p.oid, p.oid::regprocedure AS signature, old.proacl::aclitem[]
        FROM jsonb_to_recordset(current_setting('ckpt_update.privileges')::jsonb) AS old (oid oid, proname name, proacl text)
        JOIN pg_proc AS p ON p.proname = old.proname AND p.oid <> old.oid
        JOIN pg_depend AS d ON d.classid = 'pg_proc'::regclass AND d.objid = p.oid AND d.deptype = 'e'
        JOIN pg_extension AS e ON e.oid = d.refobjid AND e.extname = 'ckpt'
    LOOP
        EXECUTE format('REVOKE ALL ON ROUTINE %s FROM PUBLIC', routine.signature);
        FOR given IN SELECT * FROM aclexplode(routine.proacl) LOOP
            EXECUTE format('GRANT EXECUTE ON ROUTINE %s TO %s %s', routine.signature,
                           coalesce(nullif(given.grantee, 0)::regrole::text, 'PUBLIC'),
                           CASE WHEN given.is_grantable THEN 'WITH GRANT OPTION' END);
        END LOOP;
        -- These are the users' own, and pg_dump leaves out what an extension's script has granted.
        DELETE FROM pg_init_privs WHERE classoid = 'pg_proc'::regclass AND objoid = routine.oid;
        DELETE FROM pg_shdepend
        WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
          AND classid = 'pg_proc'::regclass AND objid = routine.oid AND deptype = 'i';
    END LOOP;
END $$;
