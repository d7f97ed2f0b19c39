# A pause, a drop and the admin's repairs wait for open writes, and from their commit no write gets past them.

setup { SELECT ckpt.cursor_advance_batch(ARRAY['j', 'k'], ARRAY[0, 0], ARRAY[1, 1], ARRAY[7, 7]); }
teardown { SET client_min_messages = warning; DROP EXTENSION ckpt; CREATE EXTENSION ckpt; }

session writer
step w_rc { BEGIN; }
step w_rr { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM ckpt.status; }
step w_batch { SELECT ckpt.cursor_advance_batch(ARRAY['j', 'k'], ARRAY[1, 1], ARRAY[2, 2], ARRAY[7, 7]); }
step w_watermark { SELECT ckpt.watermark_advance('k', NULL, '1', 7); }
step w_source { SELECT ckpt.source_check('k', 'a', 7); }
step w_claim { SELECT ckpt.item_claim('k', 'x', fencing_token => 7); }
step w_lease { SELECT ckpt.lease_acquire('k', 'ann', '1 hour', force => true) IS NOT NULL AS acquired; }
step w_commit { COMMIT; }

session other
step o_rc { BEGIN; }
step o_pause { CALL ckpt.key_pause('k'); }
step o_drop { CALL ckpt.key_drop('k'); }
step o_skip { CALL ckpt.cursor_skip('k', 1, 2); }
step o_source_reset { CALL ckpt.source_reset('k', 'b', keep_position => true); }
step o_lease { SELECT ckpt.lease_acquire('k', 'bob', '1 hour') IS NOT NULL AS acquired; }
step o_batch { SELECT ckpt.cursor_advance_batch(ARRAY['k', 'j'], ARRAY[1, 1], ARRAY[2, 2], ARRAY[7, 7]); }
step o_watermark { SELECT ckpt.watermark_advance('k', NULL, '2', 7); }
step o_source { SELECT ckpt.source_check('k', 'b', 7); }
step o_grant { CALL ckpt.grant_access('pg_monitor', 'read', 'k'); }
step o_events { SELECT event_id, event FROM ckpt.events WHERE key = 'k' ORDER BY event_id; }
step o_left { SELECT (SELECT count(*) FROM ckpt.bookmark_history) AS revisions, (SELECT count(*) FROM ckpt.items) AS items; }
step o_commit { COMMIT; }
step o_rollback { ROLLBACK; }

permutation w_rc w_batch o_pause w_watermark w_commit w_source
permutation w_rc w_watermark w_claim o_drop w_commit o_left w_source
permutation w_rc w_source o_lease w_commit w_watermark
permutation w_rc w_source o_source_reset w_commit w_source
permutation w_rc w_batch o_skip w_commit

permutation o_rc o_pause w_batch o_commit
permutation o_rc o_pause w_lease o_commit
permutation o_rc o_pause w_watermark o_rollback
permutation o_rc o_drop w_claim o_commit
permutation o_rc o_drop w_lease o_commit
permutation o_rc o_skip w_batch o_commit
permutation w_rr o_pause w_watermark w_commit

# Two workers with one token.
permutation w_rc w_batch o_batch w_commit
permutation w_rc w_watermark o_watermark w_commit
permutation w_rc w_source o_source w_commit

# A grant on a prefix does not wait for the key of that name, and their events get ids of their own.
permutation w_rc w_lease o_grant w_commit o_events
