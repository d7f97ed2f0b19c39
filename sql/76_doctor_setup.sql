
-- The checks of doctor() for what a DBA can change. Those that need the library's own list of columns and indexes are
-- in src/admin/doctor.c.

-- A reader needs the reads, and the two functions that the views call. A writer needs every public function but those
-- for admins.
CREATE VIEW ckpt.doctor_lost_rights (fault) AS
    WITH caller (role, level) AS (
        SELECT r.oid, g.level FROM ckpt.grants AS g JOIN pg_roles AS r ON r.rolname = g.role_name
        UNION
        SELECT datdba, 'admin' FROM pg_database WHERE datname = current_database()
    ), needed (what, object, acl, owner, levels) AS (
        SELECT 'USAGE on schema ' || n.oid::regnamespace, NULL, n.nspacl, n.nspowner, '{read,write,admin}'::text[]
        FROM pg_extension AS e JOIN pg_namespace AS n ON n.oid = e.extnamespace
        WHERE e.extname = 'ckpt'
        UNION ALL
        SELECT 'EXECUTE on ' || p.oid::regproc, p.oid, p.proacl, p.proowner,
               CASE WHEN p.proname IN ('has_access', 'redact', 'bookmark_get', 'bookmark_list', 'bookmark_plan',
                                       'bookmark_resolve', 'chain_last', 'chain_range', 'chain_seal', 'chain_verify',
                                       'chain_verify_seal', 'commit_outcome', 'commit_range', 'cut_latest',
                                       'manifest_latest', 'manifest_lineage', 'set_latest_restorable', 'watermark_get')
                        THEN '{read,write,admin}'::text[]
                    WHEN purpose ~ '^admin' OR p.proname IN ('grant_access', 'revoke_access') THEN '{admin}'
                    ELSE '{write,admin}' END
        FROM pg_extension AS e
        JOIN pg_depend AS d ON d.refclassid = 'pg_extension'::regclass AND d.refobjid = e.oid AND d.deptype = 'e'
        JOIN pg_proc AS p ON d.classid = 'pg_proc'::regclass AND p.oid = d.objid
        CROSS JOIN obj_description(p.oid, 'pg_proc') AS purpose
        WHERE e.extname = 'ckpt' AND purpose !~ '^(private|superuser):'
    )
    SELECT 'no role has been left ' || what
    FROM needed
    WHERE acl IS NOT NULL AND NOT EXISTS (SELECT FROM aclexplode(acl) WHERE grantee <> owner)
    UNION
    SELECT format('role %s lacks %s', role::regrole, what)
    FROM needed JOIN caller ON level = ANY (levels)
    WHERE NOT CASE WHEN object IS NULL
                   THEN has_schema_privilege(role, (SELECT extnamespace FROM pg_extension WHERE extname = 'ckpt'), 'USAGE')
                   ELSE has_function_privilege(role, object, 'EXECUTE') END;
COMMENT ON VIEW ckpt.doctor_lost_rights IS 'private: the privileges that ckpt''s callers need and lack';

CREATE VIEW ckpt.doctor_setup (check_name, faults, advice, found) AS
    SELECT 'logged_tables',
           ARRAY(SELECT relation || ' is unlogged' FROM ckpt.own_relations JOIN pg_class ON oid = relation
                 WHERE relpersistence <> 'p' ORDER BY 1),
           'A crash empties it, and no standby has it. As a superuser, run ALTER TABLE or ALTER SEQUENCE ... SET LOGGED.',
           'Every table and sequence is written to the WAL.'
    UNION ALL
    SELECT 'sequence_settings',
           ARRAY(SELECT format('sequence %s %s', relation, fault)
                 FROM ckpt.own_relations JOIN pg_sequence ON seqrelid = relation
                 CROSS JOIN LATERAL (VALUES (seqcache > 1, format('caches %s values', seqcache)), (seqcycle, 'cycles'),
                                            (seqincrement < 0, 'counts down'),
                                            (relname = 'lease_serial' AND seqmax < 281474976710655,
                                             'has a MAXVALUE below 281474976710655')) AS f (is_so, fault)
                 WHERE is_so ORDER BY 1),
           'Its values can then come out of order or twice, or run out. As a superuser, undo that with ALTER '
           'SEQUENCE ... CACHE 1, NO CYCLE, INCREMENT 1 or MAXVALUE.',
           'Every sequence gives its values once, and in order.'
    UNION ALL
    SELECT 'call_privileges',
           ARRAY(SELECT fault FROM ckpt.doctor_lost_rights ORDER BY 1),
           'Those calls raise 42501, whatever grant_access says. As a superuser, GRANT it to PUBLIC, or to the roles '
           'that use ckpt.',
           'Every role with a grant may use the schema and call the functions.';
COMMENT ON VIEW ckpt.doctor_setup IS 'private: doctor''s checks of persistence, sequences and privileges';
