\i test/lib/helpers.sql
\i test/lib/batches.sql
\i test/lib/sets.sql
\i test/lib/terse.sql

SELECT ckpt.lease_acquire('k', 'ann', '1 hour') AS token \gset
SELECT ckpt.cursor_advance('k', 0, 10, :token), ckpt.set_register('k', checkpoint_set(1, 1, :token));
CALL ckpt.bookmark_put('k', 'o', 1, '1', :token);
CALL ckpt.key_pause('k');
CALL ckpt.key_pause('k');
SELECT paused, holder, lease_live, checkpoint_id FROM ckpt.status;
SELECT report_of($$SELECT ckpt.lease_acquire('k', 'bob', '1 hour', force => true)$$);

-- Every call that checks the fence is refused: as paused with the right token, and as fenced with another.
CREATE TABLE writes AS SELECT unnest(ARRAY[
    $$SELECT ckpt.fence_check('k', %s)$$,
    $$SELECT ckpt.cursor_advance('k', 3, 4, %s)$$,
    $$SELECT ckpt.cursor_advance_batch('{k}', '{10}', '{11}', '{%s}')$$,
    $$SELECT ckpt.source_check('k', 's', %s)$$,
    $$SELECT ckpt.watermark_advance('k', NULL, '1', %s)$$,
    $$SELECT ckpt.item_claim('k', 'a', fencing_token => %s)$$,
    $$CALL ckpt.bookmark_put('k', 'o', 1, '2', %s)$$,
    $$SELECT ckpt.bookmark_put_returning('k', 'o', 1, '2', %s)$$,
    $$SELECT ckpt.bookmark_compare_and_put('k', NULL, 'o', 1, '2', %s)$$,
    $$CALL ckpt.bookmark_put_batch('[{"key": "k", "data": 1, "fencing_token": %s}]')$$,
    $$CALL ckpt.bookmark_delete('k', %s)$$,
    $$SELECT ckpt.chain_append('k', '{}', NULL, %s)$$,
    $$SELECT ckpt.manifest_put('k', 'm', '{}', NULL, %s)$$,
    $$SELECT ckpt.set_register('k', checkpoint_set(1, 1, %s))$$]) AS statement;
SELECT state_of(format(statement, :token)), state_of(format(statement, :token + 1)), count(*) FROM writes GROUP BY 1, 2;
SELECT ckpt.lease_acquire('k', 'bob', '1 hour');
SELECT ckpt.lease_acquire('k', 'ann', '1 hour');

SELECT count(*) FROM ckpt.batch_commit(batch_of('s', 1, 0, 0, '1/1'));
CALL ckpt.key_pause(key_of('s'));
SELECT ckpt.batch_commit(batch_of('s', 1, 0, 0, '1/1'));
SELECT ckpt.batch_abort(abort_of('s', 1, 2));

-- Reads, reports, the lease's own calls and admin calls go on, and none ends the pause.
SELECT checkpoint_id, ckpt.commit_outcome('k', 10) FROM ckpt.cursor_get('k');
SELECT data FROM ckpt.bookmark_get('k', 'o', 1);
SELECT ckpt.restore_record('k', verification(1, 0));
SELECT ckpt.lease_renew('k', :token, '1 hour') > now();
CALL ckpt.cursor_rewind('k', 9, :token);
CALL ckpt.bookmark_rewind('k', 1, :token);
SELECT ckpt.lease_release('k', :token);
SELECT ckpt.fence_check('k', :token);

-- The token works again after the resume.
CALL ckpt.key_resume('k');
CALL ckpt.key_resume('k');
SELECT ckpt.cursor_advance('k', 9, 10, :token);
SELECT paused FROM ckpt.status WHERE key = 'k';

-- A paused key's fence changes as any other's.
CALL ckpt.key_pause('k');
CALL ckpt.leases_revoke();
SELECT ckpt.fence_check('k', :token);
CALL ckpt.fence_reset('k', 5);
CALL ckpt.cursor_rewind('k', 0);
SELECT ckpt.fence_check('k', 5);
SELECT ckpt.fence_check('k', 9);
CALL ckpt.fence_reset('k', NULL);
CALL ckpt.bookmark_put('k', 'o', 1, '2');
SELECT ckpt.item_claim('k', 'a');
CALL ckpt.key_resume('k');
SELECT ckpt.item_claim('k', 'a');

-- A mistyped key is refused, and none is made.
SELECT report_of($$CALL ckpt.key_pause('mistyped')$$);
CALL ckpt.key_resume('mistyped');
SELECT count(*) FROM ckpt.key_data WHERE key = 'mistyped';
CALL ckpt.key_pause('k', '0');
SELECT * FROM with_each_null('ckpt.key_pause', 'k', '1 min');
CALL ckpt.key_resume(NULL);

-- Each of the admin's calls commits durably.
SET synchronous_commit = off;
CREATE FUNCTION commit_mode_after(statement text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE statement;
    RETURN current_setting('synchronous_commit');
END $$;
SELECT format('SELECT commit_mode_after(%L)', 'CALL ckpt.' || call) FROM unnest(ARRAY[
    $$key_pause('k')$$, $$key_resume('k')$$, $$cursor_skip('k', 0, 1)$$, $$source_reset('k', 's')$$,
    $$item_forget('k', 'a')$$, $$key_drop('k')$$]) AS call \gexec
SHOW synchronous_commit;
