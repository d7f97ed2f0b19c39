# A repair of a key that does not exist creates none, but holds the name until its transaction ends.

teardown { DELETE FROM ckpt.key_data; }

session admin
setup { SET client_min_messages = error; BEGIN; }
step rewind { CALL ckpt.cursor_rewind('k', 0); }
step reset { CALL ckpt.fence_reset('k', NULL); }
step own_write { SELECT ckpt.cursor_advance('k', 0, 1, 1); }
step commit { COMMIT; }

session worker
step write { SELECT ckpt.cursor_advance('k', 0, 2, 1); }
step position { SELECT checkpoint_id FROM ckpt.cursor_get('k'); }

permutation rewind write commit position
permutation reset write commit position

# The holder does not queue behind the worker that waits for it.
permutation rewind write reset own_write commit position
