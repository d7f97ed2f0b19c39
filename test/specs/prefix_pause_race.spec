# A prefix pause waits for the open writes under it, new keys included, and for no others. Later writes wait for it.
setup { SELECT ckpt.cursor_advance(key, 0, 1, 1) FROM unnest(ARRAY['p/a', 'p/z', 'other']) AS key; SELECT ckpt.item_claim('p/files', 'a'); }
teardown { TRUNCATE ckpt.key_data, ckpt.item_data, ckpt.pause_data, ckpt.event_data, ckpt.health_data; }

session worker
setup { BEGIN; }
step w_write { SELECT ckpt.cursor_advance('p/a', 1, 2, 1); }
step w_create { SELECT ckpt.cursor_advance('p/new', 0, 1, 1); }
step w_claim { SELECT ckpt.item_claim('p/files', 'b'); }
step w_other { SELECT ckpt.cursor_advance('other', 1, 2, 1); }
step w_more { SELECT ckpt.cursor_advance('p/z', 1, 2, 1), ckpt.cursor_advance('p/newer', 0, 1, 1); }
step w_report { SELECT ckpt.status_report('p/new', source_end => 9); }
step w_commit { COMMIT; }

session admin
setup { BEGIN; }
step pause { CALL ckpt.prefix_pause('p'); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session late
step l_write { SELECT ckpt.cursor_advance('p/z', 1, 2, 1); }
step l_create { SELECT ckpt.lease_acquire('p/late', 'w', '1 hour') > 0 AS acquired; }
step l_claim { SELECT ckpt.item_claim('p/files', 'c'); }
step l_other { SELECT ckpt.cursor_advance('other', 1, 2, 1); }
step l_pause { CALL ckpt.prefix_pause('p'); }

permutation w_write pause w_commit a_commit
permutation w_claim pause w_commit a_commit
permutation w_other pause a_commit w_commit

# A new key, on either side of the pause.
permutation w_create pause l_other l_create w_commit a_commit
permutation pause l_create a_rollback w_commit

permutation pause l_write a_commit w_commit
permutation pause l_claim a_commit w_commit
permutation pause l_claim a_rollback w_commit

# The transaction that the pause is waiting for may go on to other keys under it.
permutation w_write pause w_more w_commit a_commit l_claim

# Of two pauses, the second counts if the first is rolled back.
permutation pause l_pause a_rollback w_write w_commit

# A key that a report has created is held like any other. One that a pause may have missed is not created.
permutation w_report pause w_create w_commit a_commit
permutation pause w_report w_create a_commit w_commit
