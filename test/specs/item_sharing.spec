# Claims without a token share a key. A pause, a drop and whatever sets a fence wait for them, and they for those.

setup { CREATE TABLE sink (item text); SELECT ckpt.item_claim('k', 'first'); }
teardown { SET client_min_messages = warning; DROP TABLE sink; DROP EXTENSION ckpt; CREATE EXTENSION ckpt; }

session loader
step l_rc { BEGIN; }
step l_rr { BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE sink; }
step l_claim { INSERT INTO sink SELECT 'x' WHERE ckpt.item_claim('k', 'x'); }
step l_claim_more { INSERT INTO sink SELECT 'y' WHERE ckpt.item_claim('k', 'y'); }
step l_put { CALL ckpt.bookmark_put('k', 'o', 1, '1'); }
step l_lease { SELECT ckpt.lease_acquire('k', 'loader', '1 hour') IS NOT NULL AS acquired; }
step l_savepoint { SAVEPOINT s; }
step l_undo { ROLLBACK TO s; }
step l_commit { COMMIT; }

session admin
step a_rc { BEGIN; }
step a_rr { BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE sink; }
step a_ser { BEGIN ISOLATION LEVEL SERIALIZABLE; TABLE sink; }
step a_pause { CALL ckpt.key_pause('k'); }
step a_drop { CALL ckpt.key_drop('k'); }
step a_forget { CALL ckpt.item_forget('k', 'x'); }
step a_lease { SELECT ckpt.lease_acquire('k', 'ann', '1 hour') IS NOT NULL AS acquired; }
step a_token { SELECT ckpt.item_claim('k', 'x', fencing_token => 7); }
step a_batch { SELECT ckpt.cursor_advance_batch(ARRAY['k'], ARRAY[0], ARRAY[1], ARRAY[7]); }
step a_reset { CALL ckpt.fence_reset('k', 7); }
step a_put { CALL ckpt.bookmark_put('k', 'o', 1, '1'); }
step a_read { SELECT count(*) AS loaded, (SELECT count(*) FROM ckpt.items) AS items FROM sink; }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session late
step late_claim { SELECT ckpt.item_claim('k', 'z'); }

# Each waits for an open claim. That transaction may claim more meanwhile, and a newcomer waits its turn.
permutation l_rc l_claim a_pause late_claim(a_pause) l_claim_more l_commit a_read
permutation l_rc l_claim a_drop late_claim(a_drop) l_commit a_read
permutation l_rc l_claim a_lease late_claim(a_lease) l_commit a_read
permutation l_rc l_claim a_token l_commit a_read
permutation l_rc l_claim a_batch l_commit
permutation l_rc l_claim a_reset l_commit
permutation l_rc l_savepoint l_claim a_pause l_undo l_claim l_commit

# A claim waits for each of them, and passes only if that rolls back. An old snapshot does not get it through.
permutation a_rc a_pause l_claim a_commit
permutation a_rc a_pause l_claim a_rollback a_read
permutation a_rc a_drop l_claim a_commit
permutation a_rc a_lease l_claim a_commit
permutation a_rc a_lease l_claim a_rollback a_read
permutation l_rr a_pause l_claim l_commit
permutation l_rr a_lease l_claim l_commit

# The first holder of a fence reads all that the claims loaded, or fails. A pause need not read them.
permutation l_rc l_claim a_rr a_lease l_commit a_rollback
permutation a_ser l_claim a_token a_rollback
permutation l_claim a_rr a_lease a_commit
permutation l_rc l_claim a_rr a_pause l_commit a_commit

# So does a repair, after which the admin deletes what was loaded.
permutation l_rc l_claim a_rr a_drop l_commit a_rollback
permutation a_rr l_claim a_forget a_rollback

# No deadlock with a transaction that claims and writes the key, in either order, or that writes and then fences it.
permutation l_rc l_claim a_pause l_put l_commit
permutation l_rc l_put a_pause l_claim l_commit
permutation l_rc l_claim a_pause l_lease l_commit
permutation l_rc l_claim a_rc a_put a_pause l_claim_more l_commit a_commit

# A write without a token does not wait for claims.
permutation l_rc l_claim a_put l_commit
