
-- The checks of doctor() for logical replication. A copy of part of the catalog is worse than none: it has positions
-- without their fences, or fences without their grants.

CREATE VIEW ckpt.doctor_replication (check_name, faults, advice, found) AS
    WITH own AS (
        SELECT relation, n.nspname, c.relname
        FROM ckpt.own_relations JOIN pg_class AS c ON c.oid = relation JOIN pg_namespace AS n ON n.oid = c.relnamespace
        WHERE c.relkind = 'r'
    ), publication AS (
        SELECT quote_ident(p.pubname) AS name, count(*) AS tables,
               p.pubinsert AND p.pubupdate AND p.pubdelete AND bool_and(r.prqual IS NULL AND r.prattrs IS NULL) AS whole_rows
        FROM pg_publication AS p JOIN pg_publication_tables AS t ON t.pubname = p.pubname
        JOIN own ON nspname = t.schemaname AND relname = t.tablename
        LEFT JOIN pg_publication_rel AS r ON r.prpubid = p.oid AND r.prrelid = relation
        GROUP BY p.pubname, p.pubinsert, p.pubupdate, p.pubdelete
    ), subscription AS (
        SELECT quote_ident(s.subname) AS name, count(*) AS tables, o.rolsuper
        FROM pg_subscription AS s JOIN pg_roles AS o ON o.oid = s.subowner
        JOIN pg_subscription_rel AS r ON r.srsubid = s.oid JOIN own ON relation = r.srrelid
        GROUP BY s.subname, o.rolsuper
    )
    SELECT 'publications',
           ARRAY(SELECT format('publication %s has %s of the %s private tables', name, tables, (SELECT count(*) FROM own))
                 FROM publication WHERE tables < (SELECT count(*) FROM own)
                 UNION ALL
                 SELECT format('publication %s leaves out some changes, rows or columns', name)
                 FROM publication WHERE NOT whole_rows
                 ORDER BY 1),
           'Its subscribers get a catalog that contradicts itself. Publish all of schema ckpt, or none of it.',
           coalesce('The catalog is in publication ' || (SELECT string_agg(name, ', ' ORDER BY name) FROM publication) ||
                    '. A subscriber without ckpt stops, and every subscriber sees the fencing tokens.',
                    'No publication has the catalog.')
    UNION ALL
    SELECT 'subscriptions',
           ARRAY(SELECT format('subscription %s has %s of the %s private tables', name, tables, (SELECT count(*) FROM own))
                 FROM subscription WHERE tables < (SELECT count(*) FROM own)
                 UNION ALL
                 SELECT format('subscription %s is not a superuser''s', name) FROM subscription WHERE NOT rolsuper
                 UNION ALL
                 SELECT format('subscription %s cannot take grants by role name', name)
                 FROM subscription, pg_attribute
                 WHERE attrelid = 'ckpt.grant_data'::regclass AND atttypid = 'regrole'::regtype
                 ORDER BY 1),
           'The catalog here is not a whole copy. As a superuser, CALL ckpt.protect(), own the subscription, and '
           'refresh it from a publication of all of schema ckpt.',
           coalesce('Subscription ' || (SELECT string_agg(name, ', ' ORDER BY name) FROM subscription) ||
                    ' writes the catalog. Let no worker in until it is dropped and leases_revoke has run.',
                    'No subscription writes the catalog.');
COMMENT ON VIEW ckpt.doctor_replication IS 'private: doctor''s checks of publications and subscriptions';
