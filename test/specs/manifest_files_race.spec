# files_expire never lists a file that an unretired manifest names, under any key, also while its put is open.
# At the start only a retired manifest of the key "a" names the file "old".

setup {
    CREATE FUNCTION put(key text, id text, file text) RETURNS text LANGUAGE sql
    RETURN ckpt.manifest_put(key, id, '1', files => ARRAY[file], files_key => 'shared');
    SELECT put('a', 'first', 'old'), put('a', 'second', 'mid'), put('a', 'third', 'new');
    SELECT ckpt.manifest_retire('a', ARRAY['first']);
}
teardown { DROP FUNCTION put; DROP EXTENSION ckpt; CREATE EXTENSION ckpt; }

session worker
step w_begin    { BEGIN; }
step w_snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM ckpt.manifests; }
step savepoint  { SAVEPOINT s; }
step undo       { ROLLBACK TO s; }
step reuse      { SELECT put('b', 'fork', 'old'); }
step fetch      { DECLARE c CURSOR FOR SELECT put('b', unnest(ARRAY['fork', '']), 'old'); FETCH c; }
step fetch_bad  { FETCH c; }
step fill_locks {
    SELECT count(ckpt.manifest_put('many/' || n, 'm', '1', files => ARRAY['f']))
    FROM generate_series(1, 200) AS n;
    SELECT count(*) < current_setting('max_locks_per_transaction')::integer + 9 AS few_locks
    FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid();
}
step retire     { SELECT ckpt.manifest_retire('a', ARRAY['second']); }
step w_expire   { SELECT * FROM ckpt.files_expire('shared', '0'); }
step w_forget   { SELECT ckpt.files_forget('shared', ARRAY['old']); }
step w_commit   { COMMIT; }
step w_prepare  { PREPARE TRANSACTION 'put'; }
step w_finish   { COMMIT PREPARED 'put'; }
step w_rollback { ROLLBACK; }

session cleaner
step c_begin    { BEGIN; }
step c_snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM ckpt.manifests; }
step expire     { SELECT * FROM ckpt.files_expire('shared', '0'); }
step try_expire { BEGIN; SET LOCAL lock_timeout = '10ms'; SELECT * FROM ckpt.files_expire('shared', '0'); }
step sweep      {
    SELECT count(*) FROM generate_series(1, 200) AS n, ckpt.files_expire('many/' || n);
    SELECT count(*) < current_setting('max_locks_per_transaction')::integer + 9 AS few_locks
    FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid();
}
step forget     { SELECT ckpt.files_forget('shared', ARRAY['old']); }
step reuse_too  { SELECT put('c', 'fork', 'old'); }
step c_commit   { COMMIT; }
step c_rollback { ROLLBACK; }

# Whichever comes first wins, if it commits.
permutation w_begin reuse expire w_commit
permutation w_begin reuse expire w_rollback
permutation w_begin savepoint reuse expire undo w_commit
permutation c_begin expire reuse c_commit
permutation c_begin expire reuse c_rollback
permutation w_begin reuse w_prepare try_expire c_rollback w_finish expire

# A cursor that fails loses its locks, and the rows that it wrote earlier stay.
permutation w_begin fetch savepoint fetch_bad undo expire w_commit

# A transaction on many files_keys does not fill the lock table, and is waited for all the same.
permutation w_begin fill_locks reuse expire w_commit
permutation fill_locks c_begin sweep expire reuse c_commit

# An old snapshot hides nothing from either.
permutation c_snapshot reuse expire c_commit
permutation w_snapshot expire reuse w_commit

# Puts on different keys do not wait for each other, and a retirement counts only once it has committed.
permutation w_begin reuse reuse_too w_commit expire
permutation w_begin retire expire w_commit expire

# Two cleaners.
permutation c_begin expire w_expire c_commit
permutation expire c_begin forget w_forget c_commit w_expire
