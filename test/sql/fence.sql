\i test/lib/terse.sql

-- An outside token at or above the fence passes, and becomes the fence.
SELECT ckpt.fence_check('k', 5);
SELECT ckpt.fence_check('k', 5);
SELECT ckpt.fence_check('k', 4);
SELECT ckpt.fence_check('k', 9);
SELECT ckpt.fence_check('k', 5);

-- Keys are compared bytewise, and each has its own fence.
SELECT ckpt.fence_check(key, 1) FROM unnest(ARRAY['K', 'k ', 'kk']) AS key;
SELECT ckpt.fence_check(U&'\00e9', 2), ckpt.fence_check(U&'e\0301', 1);

-- Cursors, bookmarks and chains share the fence, and it is checked before their own rules.
SELECT ckpt.cursor_advance('k', 7, 8, 8);
CALL ckpt.bookmark_put('k', 'o', 1, '1', fencing_token => 8, expected_revision => 7);
SELECT seq FROM ckpt.chain_append('k', '1', fencing_token => 8, expected_head => sha256('other'));
CALL ckpt.bookmark_put('k', 'o', 1, '1', fencing_token => 10);
SELECT ckpt.cursor_advance('k', 0, 1, 9);

-- An optional token may be left out only while the key has no fence.
CALL ckpt.bookmark_put('k', 'o', 1, '2');
SELECT seq FROM ckpt.chain_append('k', '1');
CALL ckpt.bookmark_put('unfenced', 'o', 1, '2');

-- A call that fails later, or is rolled back, leaves the fence where it was.
SELECT ckpt.cursor_advance('k', 7, 8, 20);
BEGIN;
SELECT ckpt.fence_check('k', 30);
ROLLBACK;
BEGIN;
SAVEPOINT s;
SELECT ckpt.fence_check('k', 40);
ROLLBACK TO s;
SELECT ckpt.fence_check('k', 10);
COMMIT;

-- Each call sees the ones before it, even within a statement.
SELECT count(ckpt.fence_check('rising', token)) FROM generate_series(1, 100) AS token;
SELECT ckpt.fence_check('rising', 99);
SELECT ckpt.fence_check('falling', token) FROM unnest(ARRAY[2, 1]) AS token;

-- A check in an unused CTE would never run.
WITH unused AS (SELECT ckpt.fence_check('k', 1)) SELECT 'unguarded';

-- A read-only transaction cannot be guarded.
BEGIN READ ONLY;
SELECT ckpt.fence_check('k', 10);
ROLLBACK;

-- The whole unsigned range works, across the edges of double precision and bigint.
SELECT ckpt.fence_check('wide', 9007199254740993);
SELECT ckpt.fence_check('wide', 9007199254740992);
SELECT ckpt.fence_check('wide', 9223372036854775808);
SELECT ckpt.fence_check('wide', 9223372036854775807);
SELECT ckpt.cursor_advance('wide', 0, 1, 18446744073709551615);
SELECT ckpt.fence_check('wide', 18446744073709551614);

-- fence_reset is the way out after such a token. It lowers the cursor's token, and never raises it.
SELECT ckpt.lease_acquire('wide', 'ann', '1 hour');
CALL ckpt.fence_reset('wide', 7);
SELECT * FROM ckpt.cursor_get('wide');
SELECT ckpt.fence_check('wide', 6);
SELECT ckpt.fence_check('wide', 7);
CALL ckpt.fence_reset('wide', 50);
SELECT * FROM ckpt.cursor_get('wide');
SELECT ckpt.fence_check('wide', 49);

-- NULL leaves no fence.
CALL ckpt.fence_reset('wide', NULL);
SELECT * FROM ckpt.cursor_get('wide');
CALL ckpt.bookmark_put('wide', 'o', 1, '1');
SELECT ckpt.fence_check('wide', 1);

-- It ends a lease and returns the key to outside tokens.
SELECT ckpt.lease_acquire('leased', 'ann', '1 hour') AS token \gset
CALL ckpt.fence_reset('leased', 5);
SELECT holder, lease_expires_at, lease_live FROM ckpt.status WHERE key = 'leased';
SELECT ckpt.lease_renew('leased', :token, '1 hour');
SELECT ckpt.fence_check('leased', 6);

-- One transaction can hold more keys than the server has lock slots.
BEGIN;
SELECT count(ckpt.fence_check('many/' || n, 1)) FROM generate_series(1, 20000) AS n;
SELECT count(*) < 100 AS few_locks FROM pg_locks WHERE pid = pg_backend_pid();
ROLLBACK;
