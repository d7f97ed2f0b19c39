
-- The checks of doctor() that look at the catalog, in the same form. A fault may name a key, but never a token.

CREATE VIEW ckpt.doctor_migrations (check_name, faults, advice, found) AS
    SELECT 'migration_steps',
           array_agg(format('the step of %s from version %s, %I.%I(jsonb), %s',
                            to_json(owner), from_version, step_schema, step_name, fault)
                     ORDER BY owner, from_version) FILTER (WHERE fault IS NOT NULL),
           'Reading a bookmark that needs it raises KP005. Create the function again and call migration_register.',
           format('Every registered step resolves to its function (%s in all).', count(*))
    FROM ckpt.migration_data CROSS JOIN ckpt.migration_fault(owner, from_version) AS fault;
COMMENT ON VIEW ckpt.doctor_migrations IS 'private: doctor''s check for broken migration steps';

CREATE VIEW ckpt.doctor_tables AS
    SELECT c.oid::regclass::text AS name, c.oid, c.relkind, c.relowner, c.reloptions
    FROM pg_extension AS e JOIN pg_class AS c ON c.oid = ANY (e.extconfig)
    WHERE e.extname = 'ckpt';
COMMENT ON VIEW ckpt.doctor_tables IS 'private: the tables and the sequence that hold the catalog';

CREATE VIEW ckpt.doctor_broken_keys (key, fault) AS
    SELECT key, 'the cursor is above its recorded peak' FROM ckpt.key_data WHERE cursor_id > coalesce(cursor_peak, 0)
    UNION
    SELECT key, 'the cursor''s token is above the fence' FROM ckpt.key_data WHERE cursor_token > abs(fence)
    UNION
    SELECT key, 'the lease has no expiry'
    FROM ckpt.key_data AS k
    WHERE holder IS NOT NULL AND NOT EXISTS (SELECT FROM ckpt.lease_data WHERE key = k.key AND token = abs(k.fence))
    UNION
    SELECT key, 'a batch is recorded above the cursor'
    FROM ckpt.commit_data AS c LEFT JOIN ckpt.key_data AS k USING (key)
    WHERE c.checkpoint_id > coalesce(k.cursor_id, 0)
    UNION
    SELECT key, 'the entries are not as many as the recorded batches say'
    FROM (SELECT key, sum(entry_count) AS n FROM ckpt.commit_data GROUP BY key) AS said
    FULL JOIN (SELECT key, sum(cardinality(participant_ids)) AS n FROM ckpt.entry_data GROUP BY key) AS kept USING (key)
    WHERE said.n IS DISTINCT FROM kept.n
    UNION
    SELECT key, 'a checkpoint is both aborted and committed'
    FROM ckpt.abort_data JOIN ckpt.entry_data USING (key, checkpoint_id)
    UNION
    SELECT key, 'the current bookmark is missing'
    FROM ckpt.key_data AS k
    WHERE has_bookmark AND NOT EXISTS (SELECT FROM ckpt.bookmark_data
                                       WHERE key = k.key AND revision = k.bookmark_revision AND stored IS NOT NULL)
    UNION
    SELECT key, 'a bookmark revision is above the current one'
    FROM ckpt.bookmark_data AS b LEFT JOIN ckpt.key_data AS k USING (key)
    WHERE b.revision > coalesce(k.bookmark_revision, 0)
    UNION
    SELECT key, format('the chain has %s of %s entries', coalesce(kept.n, 0), coalesce(k.chain_length, 0))
    FROM ckpt.key_data AS k FULL JOIN (SELECT key, count(*) AS n FROM ckpt.chain_data GROUP BY key) AS kept USING (key)
    WHERE coalesce(kept.n, 0) <> coalesce(k.chain_length, 0)
    UNION
    SELECT key, format('set %s does not match its members', to_json(checkpoint_set_id))
    FROM ckpt.set_data AS s
    FULL JOIN (SELECT key, checkpoint_set_id, count(*) AS n, count(verified_millis) AS verified
               FROM ckpt.member_data GROUP BY key, checkpoint_set_id) AS m USING (key, checkpoint_set_id)
    WHERE (s.store_count + 1, s.verified_count, s.restorable) IS DISTINCT FROM (m.n, m.verified, m.verified = m.n);
COMMENT ON VIEW ckpt.doctor_broken_keys IS 'private: the keys whose rows contradict each other';

CREATE VIEW ckpt.doctor_broken_standings (key, fault) AS
    -- Steps through the index from one key to the next, and so reads one item of each key.
    WITH RECURSIVE with_items (key) AS (
        SELECT min(key) FROM ckpt.item_data
        UNION ALL
        SELECT (SELECT min(key) FROM ckpt.item_data WHERE key > k.key) FROM with_items AS k WHERE key IS NOT NULL
    ), kept (key, what) AS (
        SELECT key, 'items' FROM with_items WHERE key IS NOT NULL
        UNION ALL SELECT key, 'a source' FROM ckpt.source_data
        UNION ALL SELECT key, 'a cursor' FROM ckpt.key_data WHERE cursor_id IS NOT NULL
        UNION ALL SELECT key, 'a lease' FROM ckpt.key_data WHERE holder IS NOT NULL
        UNION ALL SELECT DISTINCT key, 'bookmarks' FROM ckpt.bookmark_data
        UNION ALL SELECT DISTINCT key, 'manifests' FROM ckpt.manifest_data
        UNION ALL SELECT DISTINCT key, 'sets' FROM ckpt.set_data
        UNION ALL SELECT DISTINCT key, 'retired sets' FROM ckpt.retired_set_data
        UNION ALL SELECT DISTINCT key, 'cuts' FROM ckpt.cut_data
    )
    SELECT key, format('it has %s, but %s', what, CASE WHEN k.key IS NULL THEN 'does not exist' ELSE 'was dropped' END)
    FROM kept LEFT JOIN ckpt.key_data AS k USING (key)
    WHERE k.key IS NULL OR fence_source IN ('0', '1', '2', '3')
    UNION ALL
    SELECT key, 'the fence does not match its source'
    FROM ckpt.key_data
    WHERE strpos('nolvNOLV0123', fence_source::text) = 0 OR (fence IS NULL) <> (fence_source IN ('n', 'N', '0'));
COMMENT ON VIEW ckpt.doctor_broken_standings IS 'private: the keys whose rows contradict a drop or a fence';

CREATE VIEW ckpt.doctor_invariants (check_name, faults, advice, found) AS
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
                   -- The first lease after a restore moves the sequence past them all.
                   AND (SELECT ckpt.least_live_serial()) IS NOT NULL
                 ORDER BY key),
           'It was reset, so a token could be issued twice if the clock goes back. Call leases_revoke.',
           'The sequence behind lease tokens is not below any of them.';
COMMENT ON VIEW ckpt.doctor_invariants IS 'private: doctor''s checks of the catalog''s own invariants';

CREATE VIEW ckpt.doctor_protection (check_name, faults, advice, found) AS
    SELECT 'guard_triggers',
           ARRAY(SELECT format('trigger %s on %s %s', g.name, g.relation,
                               CASE WHEN t.tgenabled = 'O' THEN 'does not fire for a subscription'
                                    ELSE 'is disabled or missing' END)
                 FROM ckpt.wanted_triggers AS g LEFT JOIN pg_trigger AS t ON t.tgrelid = g.relation AND t.tgname = g.name
                 WHERE t.tgenabled IS DISTINCT FROM g.firing AND t.tgenabled IS DISTINCT FROM 'A'
                   -- A restore with --disable-triggers leaves them all as 'O', which only a subscription gets round.
                   AND (t.tgenabled IS DISTINCT FROM 'O'
                        OR EXISTS (SELECT FROM pg_subscription_rel)
                        OR EXISTS (SELECT FROM pg_auth_members WHERE roleid = to_regrole('pg_create_subscription')))
                 ORDER BY 1),
           'SQL or a subscription can write there without passing a fence. As a superuser, CALL ckpt.protect().',
           'Every private table and every view refuses writes that bypass the functions.'
    UNION ALL
    SELECT 'table_guards',
           ARRAY(SELECT format('trigger %I on %s is disabled', tgname::text COLLATE "default", tgrelid::regclass) FROM pg_trigger
                 WHERE tgfoid = 'ckpt.table_guarded()'::regprocedure AND tgenabled NOT IN ('O', 'A') ORDER BY 1),
           'Rows can land there without a position. As its owner, call table_guard again, or table_unguard.',
           'No guard of a table is disabled.'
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
