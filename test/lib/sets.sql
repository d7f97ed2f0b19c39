\set ECHO none
-- Valid checkpoint sets and verifications. Set n is "set-n", of generation n, created n seconds after
-- 2023-11-14 22:13:20. Its checkpoints are "n/0" (the controller) and "n/1"..., of 4,096 bytes each.

CREATE FUNCTION public.artifact(n bigint, member integer) RETURNS jsonb LANGUAGE sql IMMUTABLE
RETURN jsonb_build_object(
    'schemaVersion', 1, 'checkpointId', n || '/' || member, 'checkpointSetId', 'set-' || n, 'generation', n,
    'barrierId', 'barrier-1', 'createdAtUnixMillis', 1724500000000, 'lengthBytes', 4096,
    'sha256', repeat('0f', 32), 'uri', 's3://backups/' || n || '/' || member);

CREATE FUNCTION public.store_manifest(n bigint, member integer) RETURNS jsonb LANGUAGE sql IMMUTABLE
RETURN jsonb_build_object('artifact', public.artifact(n, member), 'memberId', 'broker-' || member) || '{
    "backend": "local", "walRetained": true, "persistentVolumeRetained": true,
    "offsets": {"appendedOffset": 40, "durableOffset": 30, "consumeQueueOffset": 20, "indexOffset": 10},
    "storageIdentity": {"volumeId": "volume-1", "walGeneration": 3}}';

CREATE FUNCTION public.checkpoint_set(n bigint, stores integer DEFAULT 2, token numeric DEFAULT 7) RETURNS jsonb
LANGUAGE sql IMMUTABLE RETURN jsonb_build_object(
    'schemaVersion', 1, 'checkpointSetId', 'set-' || n, 'releaseId', 'r1', 'generation', n, 'barrierId', 'barrier-1',
    'policyVersion', 2, 'fencingToken', token, 'createdAtUnixMillis', 1700000000000 + n * 1000,
    'controller', jsonb_build_object('artifact', public.artifact(n, 0))
                  || '{"snapshotId": "raft-1", "lastAppliedIndex": 90, "lastAppliedTerm": 4, "voterIds": [1, 2, 3]}',
    'stores', to_jsonb(ARRAY(SELECT public.store_manifest(n, m) FROM generate_series(1, stores) AS m)));

CREATE FUNCTION public.verification(n bigint, member integer, millis numeric DEFAULT 1600000000000) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN jsonb_build_object('checkpointId', n || '/' || member, 'generation', n, 'verifiedAtUnixMillis', millis) || '{
    "checksumVerified": true, "offsetsVerified": true, "storageIdentityVerified": true, "walRetained": true,
    "persistentVolumeRetained": true}';
\set ECHO all
