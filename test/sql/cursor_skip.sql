\i test/lib/helpers.sql
\i test/lib/batches.sql
\i test/lib/terse.sql

CREATE VIEW answers AS SELECT string_agg(id || ' ' || ckpt.commit_outcome('k', id), ', ') FROM generate_series(10, 14) AS id;
SELECT ckpt.lease_acquire('k', 'ann', '1 hour') AS token \gset
SELECT ckpt.cursor_advance('k', 0, 10, :token);

-- A forward rewind points to the skip.
SELECT report_of($$CALL ckpt.cursor_rewind('k', 12)$$);
SELECT report_of($$CALL ckpt.cursor_skip('k', 9, 12)$$);
SELECT report_of($$CALL ckpt.cursor_skip('k', 10, 9)$$);
CALL ckpt.cursor_skip('k', 10, 10);
CALL ckpt.cursor_skip('k', 10, 12);
SELECT checkpoint_id, fencing_token = :token FROM ckpt.cursor_get('k');
CALL ckpt.cursor_skip('k', 10, 12);

-- Nothing says that the skipped records landed: not the outcome, and not the worker's move over the very same ones.
TABLE answers;
SELECT ckpt.cursor_advance('k', 10, 12, :token);
SELECT ckpt.cursor_advance_batch('{k}', '{10}', '{12}', ARRAY[:token]);
CALL ckpt.cursor_rewind('k', 12, :token);
TABLE answers;

-- The worker keeps its lease, and goes on from there.
SELECT ckpt.cursor_advance('k', 12, 13, :token);
TABLE answers;
SELECT holder FROM ckpt.status;

-- A key with no cursor yet, and a paused one.
SELECT ckpt.fence_check('first', 5);
CALL ckpt.key_pause('first');
CALL ckpt.cursor_skip('first', 0, 18446744073709551615);
SELECT * FROM ckpt.cursor_get('first');
SELECT paused, last_moved_at IS NOT NULL FROM ckpt.status WHERE key = 'first';

SELECT count(*) FROM ckpt.batch_commit(batch_of('s', 1, 0, 0, '1/1'));
SELECT state_of($$CALL ckpt.cursor_skip(key_of('s'), 1, 2)$$), (error_of($$CALL ckpt.cursor_rewind(key_of('s'), 2)$$)).hint;
SELECT outcomes($$CALL ckpt.cursor_skip('mistyped', 0, 1)$$, $$CALL ckpt.cursor_skip('k', 13, 13.5)$$,
                $$CALL ckpt.cursor_skip('k', 13, 18446744073709551616)$$);
SELECT * FROM with_each_null('ckpt.cursor_skip', 'k', '13', '14');
