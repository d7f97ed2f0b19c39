
-- The checks of doctor() that the rows are sound, and that only the functions reach them.

CREATE OR REPLACE VIEW ckpt.doctor_invariants (check_name, faults, advice, found) AS
    SELECT 'catalog_invariants',
           ARRAY(SELECT format('key %s: %s', to_json(key), fault)
                 FROM (TABLE ckpt.doctor_broken_keys
                       UNION ALL TABLE ckpt.doctor_broken_standings
                       UNION ALL TABLE ckpt.doctor_broken_backups) AS broken
                 ORDER BY key, fault),
           'The private tables were edited or partly restored. Stop the writers of these keys, and restore all of '
           'the tables from one backup.',
           format('The rows of every key agree with each other (%s in all).', (SELECT count(*) FROM ckpt.key_data))
    UNION ALL
    SELECT 'lease_serial',
           ARRAY(SELECT format('sequence %s is behind the lease token of key %s', s.tableoid::regclass, to_json(key))
                 FROM ckpt.key_data CROSS JOIN ckpt.lease_serial AS s
                 WHERE fence_source IN ('l', 'v', 'L', 'V', '2', '3') -- running, paused or dropped
                   AND abs(fence) % 281474976710656 > s.last_value - (NOT s.is_called)::integer
                 ORDER BY key),
           'It was reset, or left out of a restore or of logical replication, so a token could be issued twice. '
           'Stop the writers and call leases_revoke.',
           'The sequence behind lease tokens is not below any of them.';
COMMENT ON VIEW ckpt.doctor_invariants IS 'private: doctor''s checks of the catalog''s own invariants';

CREATE OR REPLACE VIEW ckpt.doctor_protection (check_name, faults, advice, found) AS
    SELECT 'guard_triggers',
           ARRAY(SELECT format('trigger %s on %s %s', g.name, g.relation,
                               CASE WHEN t.tgenabled = 'O' THEN 'does not fire for a subscription'
                                    ELSE 'is disabled or missing' END)
                 FROM ckpt.guards AS g LEFT JOIN pg_trigger AS t ON t.tgrelid = g.relation AND t.tgname = g.name
                 WHERE t.tgenabled IS DISTINCT FROM g.firing AND t.tgenabled IS DISTINCT FROM 'A'
                   -- A restore with --disable-triggers leaves them all as 'O', which only a subscription gets round.
                   AND (t.tgenabled IS DISTINCT FROM 'O'
                        OR EXISTS (SELECT FROM pg_subscription_rel)
                        OR EXISTS (SELECT FROM pg_auth_members WHERE roleid = to_regrole('pg_create_subscription')))
                 ORDER BY 1),
           'SQL or a subscription can write there without passing a fence. As a superuser, CALL ckpt.protect().',
           'Every private table and every view refuses writes that bypass the functions.'
    UNION ALL
    SELECT 'table_privileges',
           ARRAY(SELECT DISTINCT format('%s is open to %s', name, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
                 FROM ckpt.doctor_tables AS t
                 CROSS JOIN LATERAL (SELECT relacl FROM pg_class WHERE oid = t.oid
                                     UNION ALL
                                     SELECT attacl FROM pg_attribute WHERE attrelid = t.oid) AS a (acl)
                 CROSS JOIN aclexplode(acl)
                 WHERE grantee NOT IN (t.relowner, to_regrole('pg_database_owner')::oid)
                 ORDER BY 1),
           'That shows every key and its token, whatever grant_access says. As a superuser, REVOKE ALL on it.',
           'The private tables are granted to the database''s owner alone.';
COMMENT ON VIEW ckpt.doctor_protection IS 'private: doctor''s checks that only the functions reach the tables';
