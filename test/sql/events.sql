\i test/lib/helpers.sql
\i test/lib/terse.sql

CREATE ROLE regress_events_ann;
CREATE FUNCTION step(doc jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE RETURN doc;
CALL ckpt.grant_access('regress_events_ann', 'admin', 'k');
SET ROLE regress_events_ann;

-- Each call that changes something is followed here by one that does not.
SELECT ckpt.lease_acquire('k', 'ann', '1 hour') IS NOT NULL, ckpt.lease_acquire('k', 'bob', '1 hour');
SET ckpt.reason = 'ann''s host is down';
SELECT ckpt.lease_acquire('k', 'bob', '1 hour', force => true) AS token \gset
RESET ckpt.reason;
SELECT ckpt.cursor_advance('k', 0, 10, :token), ckpt.source_check('k', 'a', :token), ckpt.item_claim('k', 'i', NULL, NULL, :token),
       ckpt.bookmark_put_returning('k', 'o', 1, '1', :token), ckpt.bookmark_put_returning('k', 'o', 1, '2', :token);
CALL ckpt.key_pause('k');
CALL ckpt.key_pause('k');
CALL ckpt.cursor_skip('k', 10, 18446744073709551615);
CALL ckpt.cursor_rewind('k', 9, :token);
CALL ckpt.cursor_rewind('k', 9, :token);
CALL ckpt.bookmark_rewind('k', 1, :token);
CALL ckpt.cursor_rewind('k', 9);
CALL ckpt.cursor_rewind('k', 9);
CALL ckpt.source_reset('k', NULL, keep_position => true);
CALL ckpt.source_reset('k', NULL, keep_position => true);
CALL ckpt.fence_reset('k', 777777);
CALL ckpt.fence_reset('k', 777777);
CALL ckpt.item_forget('k', 'i');
CALL ckpt.key_resume('k');
CALL ckpt.key_resume('k');
BEGIN;
CALL ckpt.key_pause('k');
ROLLBACK;
CALL ckpt.key_drop('k');
CALL ckpt.fence_reset('k', NULL);
CALL ckpt.cursor_rewind('k/mistyped', 0);
SELECT key, event_id, event, reason, detail FROM ckpt.events WHERE role_name = 'regress_events_ann' ORDER BY event_id;
SELECT bool_and(occurred_at >= previous), count(*)
FROM (SELECT occurred_at, lag(occurred_at) OVER (ORDER BY event_id) AS previous FROM ckpt.events) AS pairs;

-- The calls that have no key.
RESET ROLE;
CALL ckpt.grant_access('regress_events_ann', 'read');
CALL ckpt.grant_access('regress_events_ann', 'read');
CALL ckpt.grant_access('regress_events_ann', 'write', 'k');
CALL ckpt.revoke_access('regress_events_ann', 'k');
CALL ckpt.revoke_access('regress_events_ann', 'k');
CALL ckpt.leases_revoke(5);
CALL ckpt.migration_register('o', 1, 'step(jsonb)');
CALL ckpt.migration_register('o', 1, 'step(jsonb)');
SELECT key, event_id, event, detail FROM ckpt.events WHERE role_name = current_user ORDER BY key, event_id;

-- Only an admin sees those, although this role may now read every key.
SET ROLE regress_events_ann;
SELECT count(*), count(*) FILTER (WHERE role_name <> current_user) FROM ckpt.events;
RESET ROLE;

-- prune keeps each key's newest, and the young ones. No id comes twice.
SELECT ckpt.prune('1 hour', 1);
SELECT ckpt.prune('0', 2, 4) FROM generate_series(1, 5);
SELECT key, event_id FROM ckpt.events;
SELECT ckpt.prune('0', 1);
CALL ckpt.key_resume('k');
SELECT key, event_id FROM ckpt.events;

-- No takeover goes unrecorded.
ALTER TABLE ckpt.event_data RENAME TO away;
SELECT outcomes($$SELECT ckpt.lease_acquire('k', 'ann', '1 hour')$$);
ALTER TABLE ckpt.away RENAME TO event_data;

CALL ckpt.revoke_access('regress_events_ann');
DROP ROLE regress_events_ann;
