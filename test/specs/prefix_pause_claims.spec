# A takeover that waits for a prefix pause lets claims in meanwhile, since the pause may be waiting for one who claims.
setup { SELECT ckpt.cursor_advance('p/a', 0, 1, 1), ckpt.item_claim('p/files', 'a'); }
teardown { TRUNCATE ckpt.key_data, ckpt.lease_data, ckpt.item_data, ckpt.pause_data, ckpt.event_data, ckpt.health_data; }

session claimer
setup { BEGIN; }
step c_claim { SELECT ckpt.item_claim('p/files', 'b'); }
step c_commit { COMMIT; }

session worker
setup { BEGIN; }
step w_write { SELECT ckpt.cursor_advance('p/a', 1, 2, 1); }
step w_claim { SELECT ckpt.item_claim('p/files', 'c'); }
step w_commit { COMMIT; }

session successor
step take { SELECT ckpt.lease_acquire('p/files', 'w', '1 hour') > 0 AS acquired; }

session admin
setup { BEGIN; }
step pause { CALL ckpt.prefix_pause('p'); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

permutation c_claim w_write take pause c_commit w_claim w_commit a_commit
permutation c_claim w_write take pause c_commit w_claim w_commit a_rollback
