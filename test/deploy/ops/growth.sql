-- pgbench script: one round of every write that leaves rows for prune. Each client has keys of its own.
\set n :n + 1
BEGIN;
SELECT count(*) FROM ckpt.batch_commit(sink_batch('client' || :client_id, :n));
CALL ckpt.bookmark_put('bookmark/' || :client_id, 'source', 1, to_jsonb(:n::bigint));
SELECT ckpt.cut_put('cuts/' || :client_id, barrier_cut(:n));
SELECT ckpt.cursor_advance('cursor/' || :client_id, :n - 1, :n, 1);
SELECT ckpt.lease_renew(key, token, '1 min') FROM leases WHERE key = 'lease/' || :client_id;
SELECT ckpt.watermark_advance('watermark/' || :client_id, to_jsonb(nullif(:n - 1, 0)), to_jsonb(:n::bigint), 1);
SELECT ckpt.item_claim('items/' || :client_id, gen_random_uuid()::text, ttl => '10 s');
SELECT ckpt.lease_acquire('events/' || :client_id, 'w', '1 min');
SELECT ckpt.source_check('cursor/' || :client_id, 'topic', 1);
SELECT ckpt.manifest_put('manifests/' || :client_id, :n::text, barrier_cut(:n));
SELECT ckpt.manifest_expire('manifests/' || :client_id, '0');
COMMIT;
