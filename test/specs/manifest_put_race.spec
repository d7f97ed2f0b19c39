# Two writers of manifests on one key, neither of which sees the other's work when it starts.

setup {
    CREATE FUNCTION put(id text, parent text DEFAULT NULL, doc jsonb DEFAULT '1') RETURNS text LANGUAGE sql
    RETURN ckpt.manifest_put('k', id, doc, parent_id => parent);
    CREATE FUNCTION report(id text, ok boolean, second integer) RETURNS void LANGUAGE sql
    RETURN ckpt.manifest_report('k', id, ok, to_timestamp(second));
    SELECT put('old'), put('base');
}
teardown { DROP FUNCTION put, report; CALL ckpt.key_drop('k'); CALL ckpt.key_resume('k'); }

session first
setup { BEGIN; }
step first_put      { SELECT put('child', 'base'); }
step first_fail     { SELECT report('base', false, 2); }
step first_commit   { COMMIT; }
step first_rollback { ROLLBACK; }

session second
step put_same       { SELECT put('child', 'base'); }
step put_other      { SELECT put('child', 'base', '2'); }
step put_below      { SELECT put('grandchild', 'child'); }
step fail           { SELECT report('base', false, 2); }
step verify_earlier { SELECT report('base', true, 1); }
teardown {
    SELECT string_agg(seq || ':' || manifest_id || ':' || state, ' ' ORDER BY seq) AS manifests,
           (SELECT manifest_id FROM ckpt.manifest_latest('k', false)) AS latest
    FROM ckpt.manifests;
}

permutation first_put put_same first_commit
permutation first_put put_other first_commit
permutation first_put put_other first_rollback
permutation first_put put_below first_commit
permutation first_put put_below first_rollback

# In either order, the child of a failed manifest is not sound.
permutation first_put fail first_commit
permutation first_fail put_same first_commit

permutation first_fail verify_earlier first_commit
