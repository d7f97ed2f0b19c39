\echo Use "ALTER EXTENSION ckpt UPDATE" to load this file. \quit

-- As in the install script, nothing is looked up in schema ckpt unless it is qualified.
SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL default_table_access_method = heap;

-- After a trusted install, the database's owner can rename the schema and make another of its name, or add objects of
-- their own to the extension. This script would then run their code as a superuser.
DO $$
DECLARE
    extension CONSTANT oid := (SELECT oid FROM pg_extension WHERE extname = 'ckpt');
    foreign_object text;
BEGIN
    -- The row lock holds a rename off until the update has ended.
    PERFORM FROM pg_namespace AS n JOIN pg_extension AS e ON e.extnamespace = n.oid
    WHERE e.oid = extension AND n.nspname = 'ckpt' FOR SHARE OF n;
    IF NOT FOUND THEN
        RAISE 'the schema of extension "ckpt" has been renamed'
            USING ERRCODE = '55000', HINT = 'Rename it back to ckpt, and update again.';
    END IF;

    SELECT pg_describe_object(d.classid, d.objid, 0) INTO foreign_object
    FROM pg_depend AS d
    JOIN pg_shdepend AS o ON (o.classid, o.objid, o.deptype) = (d.classid, d.objid, 'o')
    JOIN pg_database AS here ON here.oid = o.dbid AND here.datname = current_database()
    JOIN pg_roles AS r ON r.oid = o.refobjid
    WHERE d.refclassid = 'pg_extension'::regclass AND d.refobjid = extension AND d.deptype = 'e'
      AND NOT r.rolsuper AND r.oid <> (SELECT relowner FROM pg_class WHERE oid = 'ckpt.key_data'::regclass);
    IF FOUND THEN
        RAISE '% is in extension "ckpt", and does not belong to a superuser', foreign_object
            USING ERRCODE = '55000', HINT = 'If it was added, take it out with ALTER EXTENSION ckpt DROP. Else give it back.';
    END IF;
END $$;

DO $$
DECLARE
    relations CONSTANT regclass[] := ARRAY(SELECT relation FROM ckpt.own_relations WHERE relkind IN ('r', 'v'));
BEGIN
    CALL ckpt.lock_catalog(relations);
END $$;

-- A routine that gains arguments is dropped and created anew. end.sql gives it the privileges that users had set.
SELECT set_config('ckpt_update.privileges', coalesce(jsonb_agg(p), '[]')::text, true)
FROM (SELECT p.oid, p.proname, p.proacl::text
      FROM pg_proc AS p
      JOIN pg_depend AS d ON d.classid = 'pg_proc'::regclass AND d.objid = p.oid AND d.deptype = 'e'
      JOIN pg_extension AS e ON e.oid = d.refobjid AND e.extname = 'ckpt'
      WHERE p.proacl IS NOT NULL AND obj_description(p.oid, 'pg_proc') !~ '^private:') AS p;
