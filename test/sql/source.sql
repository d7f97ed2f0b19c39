\i test/lib/helpers.sql
\i test/lib/terse.sql

-- The first call records the source, and creates the key.
SELECT ckpt.lease_acquire('orders/0', 'ann', '1 hour') AS token \gset
SELECT ckpt.source_check('orders/0', 'topic-a', :token);
SELECT ckpt.source_check('orders/0', 'topic-a', :token);
SELECT ckpt.cursor_advance('orders/0', 0, 49344, :token);
SELECT ckpt.source_check('unfenced', 'file-1');
SELECT key, source, checkpoint_id, last_moved_at IS NOT NULL FROM ckpt.status ORDER BY key;

-- The topic is created again and has grown past the cursor. Its records must not count as done.
SELECT report_of(format($$SELECT ckpt.source_check('orders/0', 'topic-b', %s)$$, :token));
SELECT ckpt.source_check('orders/0', 'TOPIC-A', :token);
SELECT ckpt.source_check('unfenced', 'file-2');

-- The fence comes first, then a pause, then the source.
CALL ckpt.key_pause('orders/0');
SELECT ckpt.source_check('orders/0', 'topic-b');
SELECT ckpt.source_check('orders/0', 'topic-b', :token + 1);
SELECT ckpt.source_check('orders/0', 'topic-b', :token);
CALL ckpt.key_resume('orders/0');

-- A reset leaves the positions, and voids the token, so the worker on the old topic cannot undo the repair.
BEGIN;
CALL ckpt.source_reset('orders/0', 'topic-b');
SELECT source, checkpoint_id, holder FROM ckpt.status WHERE key = 'orders/0';
CALL ckpt.cursor_rewind('orders/0', 0);
COMMIT;
SELECT ckpt.source_check('orders/0', 'topic-b', :token);
SELECT ckpt.lease_acquire('orders/0', 'ann', '1 hour') AS token \gset
SELECT ckpt.source_check('orders/0', 'topic-a', :token);
SELECT ckpt.source_check('orders/0', 'topic-b', :token);
SELECT ckpt.cursor_advance('orders/0', 0, 51744, :token);

-- An outside fence rises by one. With NULL the next check records any source.
SELECT ckpt.source_check('term', 'a', 7);
CALL ckpt.source_reset('term', NULL);
SELECT source FROM ckpt.status WHERE key = 'term';
SELECT ckpt.source_check('term', 'b', 7);
SELECT ckpt.source_check('term', 'b', 8);
CALL ckpt.source_reset('unfenced', 'file-2');
SELECT ckpt.source_check('unfenced', 'file-2');

-- A check that is rolled back records nothing.
BEGIN;
SELECT ckpt.source_check('new', 'a');
ROLLBACK;
SELECT ckpt.source_check('new', 'b');

-- Limits, at any length of key.
SELECT string_agg(md5(n::text), '') AS noise FROM generate_series(1, 63) AS n \gset
SELECT ckpt.source_check(left(:'noise', 2000), right(:'noise', 2000));
SELECT ckpt.source_check(left(:'noise', 2000), right(:'noise', 1999));
SELECT with_each($$SELECT ckpt.source_check('k', %L)$$, '', E'a\tb', repeat('s', 2001));
SELECT with_each($$CALL ckpt.source_reset('new', %L)$$, '', E'a\tb', repeat('s', 2001));
SELECT * FROM with_each_null('ckpt.source_check', 'k', 's', '1');
SELECT * FROM with_each_null('ckpt.source_reset', 'new', 's', 'false');
SELECT report_of($$CALL ckpt.source_reset('mistyped', 's')$$);
SELECT count(*) FROM ckpt.status WHERE key IN ('k', 'mistyped');
