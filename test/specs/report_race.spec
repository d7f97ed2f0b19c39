# A drop does not wait for an open report, whose transaction may go on to write the key.
setup { SELECT ckpt.cursor_advance('k', 0, 1, 1), ckpt.status_report('k', 1, 5); }
teardown { TRUNCATE ckpt.key_data, ckpt.event_data, ckpt.health_data; }

session worker
setup { BEGIN; }
step report { SELECT ckpt.status_report('k', 1, 9); }
step write { SELECT ckpt.cursor_advance('k', 1, 2, 2); }
step commit { COMMIT; }

session admin
step drop { CALL ckpt.key_drop('k'); }
step resume { CALL ckpt.key_resume('k'); }
step status { SELECT checkpoint_id, source_end, lag FROM ckpt.status; }

permutation report drop write commit resume status
permutation report drop commit resume status
