# An item is claimed once: a second claim waits for the first one's outcome, and for no other item's.

setup { SELECT ckpt.item_claim('k', 'first'), ckpt.item_claim('k', 'expired', ttl => '1 us'), pg_sleep(0.001); }
teardown { SET client_min_messages = warning; DROP EXTENSION ckpt; CREATE EXTENSION ckpt; }

session a
setup { BEGIN; }
step a_claim { SELECT ckpt.item_claim('k', 'x', 'one'); }
step a_claim_expired { SELECT ckpt.item_claim('k', 'expired'); }
step a_claim_on_new_key { SELECT ckpt.item_claim('new', 'x'); }
step a_forget { CALL ckpt.item_forget('k', 'first'); }
step a_prune { SELECT ckpt.prune('1 year'); }
step a_savepoint { SAVEPOINT s; }
step a_undo { ROLLBACK TO s; }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
step b_rc { BEGIN; }
step b_rr { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM ckpt.items; }
step b_ser { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM ckpt.items; }
step b_claim { SELECT ckpt.item_claim('k', 'x'); }
step b_claim_other { SELECT ckpt.item_claim('k', 'y'); }
step b_claim_first { SELECT ckpt.item_claim('k', 'first'); }
step b_claim_expired { SELECT ckpt.item_claim('k', 'expired'); }
step b_claim_on_new_key { SELECT ckpt.item_claim('new', 'y'); }
step b_diverge { SELECT ckpt.item_claim('k', 'x', 'two'); }
step b_prune { SELECT ckpt.prune('1 year'); }
step b_commit { COMMIT; }

session c
step c_claim_on_new_key { SELECT ckpt.item_claim('new', 'x'); }

permutation a_claim b_claim_other b_claim a_claim a_commit
permutation a_claim b_claim a_rollback
permutation a_claim b_diverge a_commit
permutation a_savepoint a_claim b_claim a_undo a_claim a_commit

# A snapshot from before the first claim does not let a second one through.
permutation b_rr a_claim b_claim a_commit b_commit
permutation b_ser a_claim a_commit b_claim b_commit
permutation b_ser a_claim b_claim a_rollback b_commit

# An expired item is claimed anew once, whether or not prune is at it.
permutation a_claim_expired b_claim_expired a_commit
permutation a_claim_expired b_prune a_commit b_prune b_claim_expired
permutation a_prune b_claim_expired a_commit
permutation a_prune b_claim_expired a_rollback

permutation a_forget b_claim_first a_commit
permutation a_forget b_claim_first a_rollback

# Those who waited for a key to be created share it at once.
permutation a_claim_on_new_key b_rc b_claim_on_new_key c_claim_on_new_key(b_claim_on_new_key) a_commit b_commit
