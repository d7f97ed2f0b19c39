
-- No history has ended, so every stored lease stays as it is.
SELECT setval('ckpt.lease_floor', 1), setval('ckpt.lease_home', oid::bigint)
FROM pg_database WHERE datname = current_database();

ALTER TABLE ckpt.migration_data DISABLE TRIGGER guard_table;
UPDATE ckpt.migration_data SET pinned_role = p.proowner
FROM pg_proc AS p JOIN pg_namespace AS n ON n.oid = p.pronamespace
WHERE (n.nspname::text, p.proname::text) = (step_schema, step_name)
  AND p.pronargs = 1 AND p.proargtypes[0] = 'jsonb'::regtype
  AND (p.oid = pinned_oid OR pg_get_userbyid(p.proowner)::text = pinned_owner);

-- What is still known of earlier rewinds.
INSERT INTO ckpt.forgotten_data
SELECT DISTINCT key, through_id, above_id
FROM ckpt.event_data,
     LATERAL (SELECT CASE event WHEN 'key_drop' THEN detail ->> 'checkpoint_id' WHEN 'cursor_rewind' THEN detail ->> 'from' END::numeric,
                     CASE event WHEN 'cursor_rewind' THEN detail ->> 'to' ELSE '0' END::numeric) AS r (through_id, above_id)
WHERE starts_with(key, 'ldb-c3-') AND above_id < through_id;
