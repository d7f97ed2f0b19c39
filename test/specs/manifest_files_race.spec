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
step retire     { SELECT ckpt.manifest_retire('a', ARRAY['second']); }
step w_expire   { SELECT * FROM ckpt.files_expire('shared', '0'); }
step w_forget   { SELECT ckpt.files_forget('shared', ARRAY['old']); }
step w_commit   { COMMIT; }
step w_rollback { ROLLBACK; }

session cleaner
step c_begin    { BEGIN; }
step c_snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM ckpt.manifests; }
step expire     { SELECT * FROM ckpt.files_expire('shared', '0'); }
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

# An old snapshot hides nothing from either.
permutation c_snapshot reuse expire c_commit
permutation w_snapshot expire reuse w_commit

# Puts on different keys do not wait for each other, and a retirement counts only once it has committed.
permutation w_begin reuse reuse_too w_commit expire
permutation w_begin retire expire w_commit expire

# Two cleaners.
permutation c_begin expire w_expire c_commit
permutation expire c_begin forget w_forget c_commit w_expire
