
-- What every table, sequence and view gets: a place in dumps, and guards against writes that bypass the functions.
-- Every update script ends with this part, so it finds them itself, and can run any number of times.

DO $$
DECLARE
    private record;
BEGIN
    -- Only the new ones: the privileges on the others are now their users' to set.
    FOR private IN SELECT relation, relkind FROM ckpt.own_relations, pg_extension
                   WHERE extname = 'ckpt' AND relkind IN ('r', 'S') AND relname NOT IN ('lease_floor', 'lease_home')
                     AND (relation = ANY (extconfig)) IS NOT TRUE
                   ORDER BY relation
    LOOP
        PERFORM pg_extension_config_dump(private.relation, '');
        EXECUTE format('REVOKE ALL ON %s FROM PUBLIC', private.relation);
        -- They belong to a superuser even after a trusted install. These let the database's owner dump and restore.
        EXECUTE format('GRANT SELECT, %s ON %s TO pg_database_owner',
                       CASE private.relkind WHEN 'r' THEN 'INSERT' ELSE 'UPDATE' END, private.relation);
    END LOOP;
END $$;

-- The grant of a dropped role has no name to be dumped by.
SELECT pg_extension_config_dump('ckpt.grant_data',
    'WHERE grantee::pg_catalog.oid IN (SELECT oid FROM pg_catalog.pg_roles)');

CALL ckpt.enable_guards();
