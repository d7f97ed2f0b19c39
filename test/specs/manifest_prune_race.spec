# prune holds no key. It must neither disturb the calls on manifests, nor remove a document that their rollback needs.

setup {
    CREATE FUNCTION put(id text, parent text DEFAULT NULL) RETURNS text LANGUAGE sql
    RETURN ckpt.manifest_put('k', id, '1', parent_id => parent);
    SELECT put('base'), put('retired', 'base'), put('kept', 'base');
    SELECT count(*) FROM ckpt.manifest_expire('k', '0');
}
teardown { DROP FUNCTION put; CALL ckpt.key_resume('k'); CALL ckpt.key_drop('k'); CALL ckpt.key_resume('k'); }

session pruner
step p_begin    { BEGIN; }
step lock_docs  { LOCK ckpt.manifest_doc_data; }
step replace    { SELECT put('new'); SELECT count(*) FROM ckpt.manifest_expire('k', '0'); }
step prune      { SELECT ckpt.prune('0', 1000); }
step p_commit   { COMMIT; }
step p_rollback { ROLLBACK; }
teardown {
    SELECT string_agg(manifest_id || ':' || state, ' ' ORDER BY seq) AS manifests,
           (SELECT array_agg(seq ORDER BY seq) FROM ckpt.manifest_doc_data) AS documents
    FROM ckpt.manifests;
}

session writer
step w_begin    { BEGIN; }
step w_serial   { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM ckpt.manifest_doc_data; }
step put        { SELECT put('new'); }
step reuse_id   { SELECT put('retired', 'base'); }
step fail_base  { SELECT ckpt.manifest_report('k', 'base', false, now()), ckpt.manifest_report('k', 'new', true, now()); }
step expire     { SELECT * FROM ckpt.manifest_expire('k', '0'); }
step latest     { SELECT * FROM ckpt.manifest_latest('k', false); }
step lineage    { SELECT * FROM ckpt.manifest_lineage('k', 'kept'); }
step drop       { CALL ckpt.key_drop('k'); }
step w_commit   { COMMIT; }
step w_rollback { ROLLBACK; }

permutation p_begin prune put reuse_id fail_base expire p_commit
permutation w_begin put expire prune w_rollback
permutation w_begin put expire prune w_commit prune
permutation p_begin prune drop p_commit
permutation p_begin prune drop p_rollback
permutation w_begin drop prune w_rollback

# At SERIALIZABLE the holder of a key reads without a snapshot.
permutation w_serial prune put fail_base expire w_commit
permutation w_serial p_begin prune drop p_commit w_commit

# A read that is held up on its way to the documents does not go on to look for one that has been pruned meanwhile.
permutation p_begin lock_docs latest replace prune p_commit
permutation p_begin lock_docs lineage replace prune p_commit
