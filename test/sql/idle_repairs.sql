-- A repair that finds nothing to repair succeeds with a warning, and creates no key.
\i test/lib/compact.sql
CALL ckpt.cursor_rewind('ordres', 0);
CALL ckpt.fence_reset('ordres', NULL);
CALL ckpt.revoke_access('pg_monitor', 'ordres');
SELECT count(*) FROM ckpt.status;

-- The transaction can go on to use the name.
BEGIN;
CALL ckpt.fence_reset('later', NULL);
CALL ckpt.cursor_rewind('later', 0);
SELECT ckpt.cursor_advance('later', 0, 5, 1);
COMMIT;

-- With something to repair, or a token to keep, there is no warning.
CALL ckpt.cursor_rewind('later', 0);
CALL ckpt.fence_reset('later', NULL);
CALL ckpt.cursor_rewind('guarded', 0, 7);
CALL ckpt.fence_reset('fenced', 7);
CALL ckpt.grant_access('pg_monitor', 'read', 'later');
CALL ckpt.revoke_access('pg_monitor', 'later');
SELECT key FROM ckpt.status ORDER BY key;
