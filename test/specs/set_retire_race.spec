# set_retire against the reports that decide which set is the newest restorable one. Sets "1" and "2" are both restorable.

setup {
    CREATE FUNCTION artifact(n integer, part text) RETURNS jsonb LANGUAGE sql RETURN jsonb_build_object(
        'schemaVersion', 1, 'checkpointId', part || n, 'checkpointSetId', n::text, 'generation', n, 'barrierId', 'b',
        'createdAtUnixMillis', 1, 'lengthBytes', 1, 'sha256', repeat('ab', 32), 'uri', part || n);
    CREATE FUNCTION register(n integer) RETURNS text LANGUAGE sql RETURN ckpt.set_register('k', jsonb_build_object(
        'schemaVersion', 1, 'checkpointSetId', n::text, 'releaseId', 'r', 'generation', n, 'barrierId', 'b',
        'policyVersion', 1, 'fencingToken', 1, 'createdAtUnixMillis', n,
        'controller', jsonb_build_object('artifact', artifact(n, 'controller'), 'snapshotId', 's', 'lastAppliedIndex', 1,
                                         'lastAppliedTerm', 1, 'voterIds', ARRAY[1]),
        'stores', ARRAY[jsonb_build_object(
            'artifact', artifact(n, 'store'), 'memberId', 'm', 'backend', 'local', 'walRetained', true,
            'persistentVolumeRetained', true, 'storageIdentity', jsonb_build_object('volumeId', 'v', 'walGeneration', 1),
            'offsets', jsonb_build_object('appendedOffset', 0, 'durableOffset', 0, 'consumeQueueOffset', 0, 'indexOffset', 0))]));
    CREATE FUNCTION verify(n integer, part text, second integer) RETURNS void LANGUAGE sql
    RETURN ckpt.restore_record('k', jsonb_build_object(
        'checkpointId', part || n, 'generation', n, 'verifiedAtUnixMillis', second * 1000, 'checksumVerified', true,
        'offsetsVerified', true, 'storageIdentityVerified', true, 'walRetained', true, 'persistentVolumeRetained', true));
    SELECT count(*) FROM (SELECT register(n), verify(n, 'controller', 1), verify(n, 'store', 1)
                          FROM generate_series(1, 2) AS n) AS sets;
}
teardown {
    DROP FUNCTION verify, register, artifact;
    CALL ckpt.key_drop('k'); CALL ckpt.key_resume('k'); CALL ckpt.fence_reset('k', 1);
}

session first
setup { BEGIN; }
step first_fail     { SELECT ckpt.restore_fail('k', 'store2', to_timestamp(3)); }
step first_retire   { CALL ckpt.set_retire('k', '1'); }
step first_commit   { COMMIT; }
step first_rollback { ROLLBACK; }

session second
step retire         { CALL ckpt.set_retire('k', '1'); }
step register       { SELECT register(1); }
step verify_retired { SELECT verify(1, 'store', 2); }
step verify_earlier { SELECT verify(2, 'store', 2); }
step verify_later   { SELECT verify(2, 'store', 4); }
teardown {
    SELECT string_agg(checkpoint_set_id, ' ') AS sets, ckpt.set_latest_restorable('k') AS latest FROM ckpt.checkpoint_sets;
}

permutation first_fail retire first_commit
permutation first_fail retire first_rollback
permutation first_fail verify_earlier first_commit
permutation first_fail verify_later first_commit
permutation first_retire register first_commit
permutation first_retire register first_rollback
permutation first_retire verify_retired first_commit
