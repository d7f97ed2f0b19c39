# Puts, reports and expiry on one key run one at a time, so expiry never retires what another transaction has come to need.
# At the start "old" is verified, "base" is not tested, and "new" is the newest. So expiry would retire "base".

setup {
    CREATE FUNCTION put(id text, parent text DEFAULT NULL) RETURNS text LANGUAGE sql
    RETURN ckpt.manifest_put('k', id, '1', parent_id => parent);
    CREATE FUNCTION report(id text, ok boolean) RETURNS void LANGUAGE sql
    RETURN ckpt.manifest_report('k', id, ok, clock_timestamp());
    CREATE FUNCTION policy() RETURNS jsonb LANGUAGE sql
    RETURN jsonb_build_object('best', jsonb_build_object('tag', 'loss', 'lowest', 1, 'wait', '0 s'));
    SELECT put('old'), put('base'), put('new'), report('old', true);
}
teardown { DROP FUNCTION put, report, policy; DROP EXTENSION ckpt; CREATE EXTENSION ckpt; }

session worker
step w_begin     { BEGIN; }
step w_snapshot  { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM ckpt.manifests; }
step put_child   { SELECT put('child', 'base'); }
step verify_base { SELECT report('base', true); }
step verify_new  { SELECT report('new', true); }
step fail_new    { SELECT report('new', false); }
step hold_base   { CALL ckpt.manifest_hold('k', 'base', 'audit'); }
step tag_base    { SELECT ckpt.manifest_tag('k', 'base', jsonb_build_object('loss', 1)); }
step read        { SELECT manifest_id FROM ckpt.manifest_lineage('k', 'base'); }
step w_commit    { COMMIT; }
step w_rollback  { ROLLBACK; }

session cleaner
step c_begin    { BEGIN; }
step c_snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM ckpt.manifests; }
step expire     { SELECT manifest_id AS retired FROM ckpt.manifest_expire('k', '0'); }
step retire     { SELECT ckpt.manifest_retire('k', ARRAY['base']); }
step by_plan    { SELECT ckpt.manifest_retire('k', array_agg(manifest_id), policy())
                  FROM ckpt.manifest_plan('k', policy()) WHERE NOT keep; }
step drop       { CALL ckpt.key_drop('k'); }
step c_commit   { COMMIT; }
step c_rollback { ROLLBACK; }
teardown {
    SELECT string_agg(manifest_id || ':' || state, ' ' ORDER BY seq) AS manifests,
           (SELECT manifest_id FROM ckpt.manifest_latest('k')) AS latest
    FROM ckpt.manifests;
}

session other
step expire_too { SELECT manifest_id AS retired FROM ckpt.manifest_expire('k', '0'); }

# Put against expiry: the parent stays for a child that commits, and a child is refused once its parent is retired.
permutation w_begin put_child expire w_commit
permutation w_begin put_child expire w_rollback
permutation c_begin expire put_child c_commit
permutation c_begin expire put_child c_rollback

# Report against expiry: the verified one goes only for a successor whose report has committed.
permutation w_begin verify_new expire w_commit
permutation w_begin verify_new expire w_rollback
permutation w_begin verify_base expire w_commit
permutation verify_new w_begin fail_new expire w_commit
permutation c_begin expire verify_base c_commit
permutation c_begin expire verify_base c_rollback

# A transaction whose snapshot is behind must start again.
permutation c_snapshot put_child expire c_commit
permutation verify_new c_snapshot fail_new expire c_commit
permutation w_snapshot expire put_child w_commit

# Only one of two cleaners is told to delete a manifest's files.
permutation c_begin expire expire_too c_commit
permutation c_begin expire expire_too c_rollback

# A plan is made again under the key's lock, so what has come to be kept meanwhile is not retired.
permutation w_begin tag_base by_plan w_commit
permutation w_begin tag_base by_plan w_rollback
permutation w_begin put_child retire w_commit
permutation w_begin verify_base retire w_commit

# A hold either comes first and keeps the manifest, or is refused.
permutation w_begin hold_base by_plan w_commit
permutation w_begin hold_base expire w_commit
permutation w_begin hold_base drop w_commit
permutation c_begin retire hold_base c_commit

# A read does not wait, and sees the expiry once that has committed.
permutation c_begin expire read c_commit read
