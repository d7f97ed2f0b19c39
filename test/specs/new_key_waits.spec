# A call that creates a key and waits for a transaction holds up no prefix pause elsewhere, nor other new keys.

setup
{
    CREATE FUNCTION first_batch(version integer) RETURNS bigint LANGUAGE sql AS $$
        SELECT count(*) FROM jsonb_build_object('epoch', 1, 'checkpoint_id', 1) AS attempt, ckpt.batch_commit(jsonb_build_object(
            'namespace', jsonb_build_object(
                'pipeline_identity', jsonb_build_object('canonical_version', version, 'sha256', repeat('5a', 32)),
                'deployment_id', '564aaef5-4f3a-44c2-935f-9fa19ab62c68', 'sink_id', 's'),
            'fencing_token', 7, 'target', attempt,
            'expected_predecessor', jsonb_build_object('checkpoint_id', 0, 'fencing_token', 0),
            'entries', jsonb_build_array(jsonb_build_object('attempt', attempt, 'participant_id', 1, 'payload', 'AAAA'))))
    $$;
    SELECT ckpt.manifest_put('other/k', 'm', '1', files => ARRAY['f'], files_key => 'shared');
}
teardown { DROP FUNCTION first_batch; DROP EXTENSION ckpt; CREATE EXTENSION ckpt; }

session a
setup { BEGIN; }
step a_batch { SELECT first_batch(4); }
step a_expire { SELECT * FROM ckpt.files_expire('shared'); }
step a_pause { CALL ckpt.prefix_pause('other/'); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
step b_batch { SELECT first_batch(5); }
step b_put { SELECT ckpt.manifest_put('new', 'm', '1', files => ARRAY['g'], files_key => 'shared'); }

session c
step c_pause { CALL ckpt.prefix_pause('other/'); }
step c_pause_all { CALL ckpt.prefix_pause(''); }
step c_keys { SELECT cursor_id, fence, count(*) FROM ckpt.key_data GROUP BY 1, 2 ORDER BY 1; }

permutation a_batch b_batch c_pause a_commit c_keys
permutation a_batch b_batch a_pause a_rollback c_keys
permutation a_expire b_put a_pause a_commit c_keys

# A pause that covers the new key still waits for it.
permutation a_batch b_batch c_pause_all(b_batch) a_rollback c_keys
