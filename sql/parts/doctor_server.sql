
-- The checks of doctor() that look at the server. Each gives one row: its name, its faults (none if it passes),
-- what to do about them, and what to say if there are none.

CREATE VIEW ckpt.doctor_commit_modes AS
    SELECT 'for this connection' AS place, current_setting('synchronous_commit') AS mode
    UNION ALL
    SELECT concat_ws(' ', 'for ' || coalesce('role ' || quote_ident(r.rolname), 'every role'),
                     CASE WHEN s.setdatabase <> 0 THEN 'in this database' END),
           regexp_replace(lower(split_part(setting, '=', 2)), '^(false|no|0)$', 'off')
    FROM pg_db_role_setting AS s
    CROSS JOIN unnest(s.setconfig) AS setting
    LEFT JOIN pg_roles AS r ON r.oid = s.setrole
    WHERE s.setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
      AND starts_with(setting, 'synchronous_commit=');
COMMENT ON VIEW ckpt.doctor_commit_modes IS 'private: each synchronous_commit that a writer here can start with';

CREATE VIEW ckpt.doctor_durability (check_name, faults, advice, found) AS
    SELECT name, ARRAY(SELECT name || ' is off' WHERE NOT current_setting(name)::boolean),
           format('A power cut can %s. Set %s = on and reload.', damage, name),
           name || ' is on.'
    FROM (VALUES ('fsync', 'lose commits'), ('full_page_writes', 'tear a page')) AS settings (name, damage)
    UNION ALL
    SELECT 'synchronous_commit',
           ARRAY(SELECT 'synchronous_commit is off ' || place FROM ckpt.doctor_commit_modes WHERE mode = 'off'),
           'A crash can lose a commit that a writer has acted on. Set synchronous_commit = on there.',
           format('synchronous_commit is %s, and no role starts with it off.', current_setting('synchronous_commit'));
COMMENT ON VIEW ckpt.doctor_durability IS 'private: doctor''s checks of the durability settings';

-- Logical subscribers and base backups are not promoted. A slot with no connection is a standby that is away.
CREATE VIEW ckpt.doctor_replicas (check_name, faults, advice, found) AS
    WITH standby AS (
        SELECT format('standby %s', to_json(r.application_name)) AS name, r.sync_state IN ('sync', 'quorum') AS awaited
        FROM pg_stat_replication AS r JOIN pg_stat_activity AS a USING (pid)
        WHERE a.datid IS NULL AND r.state <> 'backup' AND NOT pg_is_in_recovery()
        UNION ALL
        SELECT format('the standby of slot %s', slot_name), false
        FROM pg_replication_slots
        WHERE slot_type = 'physical' AND NOT active AND NOT pg_is_in_recovery()
    )
    SELECT 'replicas',
           ARRAY(SELECT 'no commit waits for ' || name FROM standby
                 WHERE NOT EXISTS (SELECT FROM standby WHERE awaited)
                 UNION ALL
                 SELECT format('synchronous_commit is %s %s', mode, place) FROM ckpt.doctor_commit_modes
                 WHERE mode IN ('off', 'local', 'remote_write') AND EXISTS (SELECT FROM standby)),
           'A failover can lose commits. Name a standby in synchronous_standby_names and keep synchronous_commit at '
           'on or remote_apply, or after each failover give every key with outside tokens a higher one.',
           CASE WHEN count(*) = 0 THEN 'No standby is attached.'
                ELSE concat(format('Commits wait for %s.', string_agg(name, ', ' ORDER BY name) FILTER (WHERE awaited)),
                            ' Do not promote ' || string_agg(name, ', ' ORDER BY name) FILTER (WHERE NOT awaited) || '.')
           END
    FROM standby;
COMMENT ON VIEW ckpt.doctor_replicas IS 'private: doctor''s check for replicas that could lose a commit';

-- A prepared transaction's locks have no pid; virtualtransaction ties them to the lock on its own xid.
CREATE FUNCTION ckpt.doctor_transactions(long_transaction interval)
    RETURNS TABLE (check_name text, faults text[], advice text, found text) LANGUAGE sql VOLATILE
BEGIN ATOMIC
    WITH held AS MATERIALIZED (
        SELECT pid, virtualtransaction, transactionid, database, relation, mode FROM pg_locks WHERE granted
    ), writer AS (
        SELECT pid, virtualtransaction
        FROM held
        WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())
          AND relation = 'ckpt.key_data'::regclass AND mode = 'RowExclusiveLock'
    )
    SELECT 'long_transactions',
           ARRAY(SELECT format('backend %s of role %I has written to the catalog in a transaction open for %s',
                               pid, a.usename, date_trunc('second', age))
                 FROM writer JOIN pg_stat_activity AS a USING (pid)
                 CROSS JOIN LATERAL (SELECT clock_timestamp() - coalesce(a.xact_start, a.backend_start)) AS t (age)
                 WHERE age > long_transaction
                 ORDER BY age DESC),
           'No takeover of its keys can finish before it ends. Commit it or end it with pg_terminate_backend, '
           'oldest first, and set idle_in_transaction_session_timeout.',
           format('No transaction older than %s holds a fence.', long_transaction)
    UNION ALL
    SELECT 'prepared_transactions',
           ARRAY(SELECT format('transaction %L, prepared by role %I at %s, holds a fence',
                               p.gid, p.owner, date_trunc('second', p.prepared))
                 FROM writer
                 JOIN held ON held.virtualtransaction = writer.virtualtransaction AND held.pid IS NULL
                 JOIN pg_prepared_xacts AS p ON p.transaction = held.transactionid
                 WHERE writer.pid IS NULL
                 ORDER BY p.prepared),
           'No takeover of its keys can finish before it ends, and no restart ends it. If its coordinator is gone, '
           'run COMMIT PREPARED or ROLLBACK PREPARED.',
           'No prepared transaction holds a fence.';
END;
COMMENT ON FUNCTION ckpt.doctor_transactions(interval) IS 'private: doctor''s checks for transactions that hold a fence';
REVOKE ALL ON FUNCTION ckpt.doctor_transactions(interval) FROM PUBLIC;

CREATE FUNCTION ckpt.doctor_growth(large_table bigint)
    RETURNS TABLE (check_name text, faults text[], advice text, found text) LANGUAGE sql VOLATILE
BEGIN ATOMIC
    WITH t AS (
        SELECT name, reloptions, pg_total_relation_size(oid) AS size,
               pg_stat_get_live_tuples(oid) AS live, pg_stat_get_dead_tuples(oid) AS dead
        FROM ckpt.doctor_tables
        WHERE relkind = 'r'
    )
    SELECT 'autovacuum',
           ARRAY(SELECT name || ' is off' FROM (VALUES ('autovacuum'), ('track_counts')) AS settings (name)
                 WHERE NOT current_setting(name)::boolean
                 UNION ALL
                 SELECT 'autovacuum_enabled is off for ' || name FROM t CROSS JOIN pg_options_to_table(reloptions)
                 WHERE CASE WHEN option_name = 'autovacuum_enabled' THEN NOT option_value::boolean END),
           'The space that writes and prune free is never used again. Turn it on.',
           'Autovacuum is on for every table.'
    UNION ALL
    SELECT 'dead_rows',
           ARRAY(SELECT format('%s has %s dead rows and %s live ones', name, dead, live) FROM t
                 WHERE dead > greatest(live, 100000) ORDER BY dead DESC),
           'Vacuum is behind or held back. End old transactions, drop unused replication slots, and run VACUUM.',
           format('The tables have %s dead rows and %s live ones.', (SELECT sum(dead) FROM t), (SELECT sum(live) FROM t))
    UNION ALL
    SELECT 'table_growth',
           ARRAY(SELECT format('%s takes %s', name, pg_size_pretty(size)) FROM t
                 WHERE size > large_table ORDER BY size DESC),
           format('The limit is %s. Schedule prune_all, or keep less: give items a ttl, and retire backups with '
                  'manifest_expire and set_retire. Chains, aborts and retired ids are never pruned. If a table is '
                  'meant to be this large, pass a greater large_table.', pg_size_pretty(large_table)),
           (SELECT format('The largest table, %s, takes %s.', name, pg_size_pretty(size)) FROM t
            ORDER BY size DESC, name LIMIT 1);
END;
COMMENT ON FUNCTION ckpt.doctor_growth(bigint) IS 'private: doctor''s checks of vacuum and table sizes';
REVOKE ALL ON FUNCTION ckpt.doctor_growth(bigint) FROM PUBLIC;

-- A reader needs the reads, and the functions that the views call. A writer needs every public function but those for
-- admins, and the private ones of guards and of the Kafka consumers.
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
                                       'manifest_at', 'manifest_latest', 'manifest_lineage', 'manifest_plan',
                                       'set_latest_restorable', 'watermark_get', 'guard_definition',
                                       'least_live_serial', 'stored_kind')
                        THEN '{read,write,admin}'::text[]
                    WHEN purpose ~ '^(admin|owner)' OR p.proname IN ('grant_access', 'revoke_access', 'table_guarded')
                        THEN '{admin}'
                    ELSE '{write,admin}' END
        FROM pg_extension AS e
        JOIN pg_depend AS d ON d.refclassid = 'pg_extension'::regclass AND d.refobjid = e.oid AND d.deptype = 'e'
        JOIN pg_proc AS p ON d.classid = 'pg_proc'::regclass AND p.oid = d.objid
        CROSS JOIN obj_description(p.oid, 'pg_proc') AS purpose
        WHERE e.extname = 'ckpt'
          AND (purpose !~ '^(private|superuser):' OR p.proname ^@ 'kafka_'
               OR p.proname IN ('guard_definition', 'least_live_serial', 'note_write', 'stored_kind', 'table_guarded'))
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
           ARRAY(SELECT relation || CASE relpersistence WHEN 'p' THEN ' is logged' ELSE ' is unlogged' END
                 FROM ckpt.own_relations JOIN pg_class AS c ON oid = relation
                 WHERE (relpersistence = 'p') = (c.relname IN ('lease_floor', 'lease_home')) ORDER BY 1),
           'A crash must reset lease_floor and lease_home, and nothing else. As a superuser, undo that with ALTER TABLE '
           'or ALTER SEQUENCE ... SET LOGGED or SET UNLOGGED.',
           'All that must outlast a crash is written to the WAL.'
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
                 ORDER BY 1),
           'The catalog here is not a whole copy. As a superuser, own the subscription, and '
           'refresh it from a publication of all of schema ckpt.',
           coalesce('Subscription ' || (SELECT string_agg(name, ', ' ORDER BY name) FROM subscription) ||
                    ' writes the catalog. Workers are refused while it is enabled.',
                    'No subscription writes the catalog.');
COMMENT ON VIEW ckpt.doctor_replication IS 'private: doctor''s checks of publications and subscriptions';
