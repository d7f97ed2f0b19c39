# Put against put: the second waits for the first, and is judged by what the first left.

setup { CALL ckpt.bookmark_put('k', 'cdc', 1, '"start"'); }
teardown { DROP EXTENSION ckpt; CREATE EXTENSION ckpt; }

session first
setup { BEGIN; }
step first_put { CALL ckpt.bookmark_put('k', 'cdc', 1, '"first"', expected_revision => 1); }
step first_upgrade { CALL ckpt.bookmark_put('k', 'cdc', 2, '"upgraded"'); }
step first_delete { CALL ckpt.bookmark_delete('k'); }
step first_create { CALL ckpt.bookmark_put('new', 'cdc', 1, '"first"', expected_revision => 0); }
step first_commit { COMMIT; }
step first_rollback { ROLLBACK; }

session second
step put { SELECT ckpt.bookmark_put_returning('k', 'cdc', 1, '"second"'); }
step put_on_1 { SELECT ckpt.bookmark_put_returning('k', 'cdc', 1, '"second"', expected_revision => 1); }
step compare { SELECT ckpt.bookmark_compare_and_put('k', ckpt.bookmark_wrap('cdc', 1, '"start"'), 'cdc', 1, '"second"'); }
step create { SELECT ckpt.bookmark_compare_and_put('new', NULL, 'cdc', 1, '"second"'); }
step get { SELECT data, revision FROM ckpt.bookmark_get('k', 'cdc', 1); }
step list { SELECT ckpt.bookmark_list(); }
step repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM ckpt.bookmarks; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM ckpt.bookmarks; }
step end { COMMIT; }
teardown { SELECT key, revision, data FROM ckpt.bookmark_history ORDER BY key, revision; }

permutation first_put put first_commit
permutation first_put put_on_1 first_commit
permutation first_put put_on_1 first_rollback
permutation first_put compare first_commit
permutation first_put compare first_rollback
permutation first_delete put_on_1 first_commit

# The old release was already waiting when the new one committed.
permutation first_upgrade put first_commit

# A key's first use, where there is no row to lock.
permutation first_create create first_commit
permutation first_create create first_rollback

# Reads do not wait, and bookmark_get keeps to the snapshot. A write on an old snapshot is refused.
permutation first_put first_create repeatable_read get list first_commit get list put end
permutation first_put serializable put first_commit end
permutation first_create repeatable_read first_commit create end
