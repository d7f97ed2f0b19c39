# At SERIALIZABLE, writers of different keys do not fail each other, though their rows share index pages.

setup {
    CREATE FUNCTION work(key text, id text) RETURNS text LANGUAGE plpgsql AS $$
    BEGIN
        PERFORM ckpt.manifest_put(key, id, to_jsonb(id), files => ARRAY[id], files_key => 'shared');
        PERFORM ckpt.manifest_report(key, id, true, now());
        PERFORM ckpt.chain_append(key, to_jsonb(id)), ckpt.source_check(key, 'here');
        RETURN (SELECT count(*) || ' retired' FROM ckpt.manifest_expire(key, '0'));
    END $$;
}
teardown { DROP FUNCTION work; DROP EXTENSION ckpt; CREATE EXTENSION ckpt; }

session first
step fill { SELECT work('a', 'old'), work('b', 'old'); }
step a_begin { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT work('a', 'new'); }
step a_again { SELECT work('a', 'newer'); }
step a_commit { COMMIT; }

session second
step b_begin { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT work('b', 'new'); }
step b_again { SELECT work('b', 'newer'); }
step b_on_a { SELECT work('a', 'other'); }
step b_commit { COMMIT; }

permutation a_begin b_begin a_again b_again a_commit b_commit
permutation fill a_begin b_begin a_again b_again a_commit b_commit

# Two writers of one key still conflict.
permutation fill a_begin b_begin b_on_a a_commit b_commit
