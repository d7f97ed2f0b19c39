\i test/lib/helpers.sql
\i test/lib/batches.sql
\i test/lib/documents.sql
\i test/lib/terse.sql

-- The views in which a key has rows.
CREATE FUNCTION views_with(key text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    view name;
    has_rows boolean;
    views text;
BEGIN
    FOR view IN SELECT relname FROM pg_class AS c JOIN pg_attribute ON attrelid = c.oid AND attname = 'key'
                WHERE relnamespace = 'ckpt'::regnamespace AND relkind = 'v' AND obj_description(c.oid) !~ '^private'
                ORDER BY relname
    LOOP
        EXECUTE format('SELECT EXISTS (SELECT FROM ckpt.%I WHERE key = $1)', view) INTO has_rows USING key;
        views := concat_ws(' ', views, CASE WHEN has_rows THEN view END);
    END LOOP;
    RETURN views;
END $$;

CREATE FUNCTION fill(sink text) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    key CONSTANT text := key_of(sink);
    token CONSTANT numeric := ckpt.lease_acquire(key, 'ann', '1 hour');
BEGIN
    PERFORM ckpt.source_check(key, 'topic', token), ckpt.item_claim(key, 'a', fencing_token => token),
            ckpt.bookmark_put_returning(key, 'o', 1, '1', token), ckpt.bookmark_put_returning(key, 'o', 1, '2', token),
            ckpt.set_register(key, checkpoint_set(1, 1, token)), ckpt.cut_put(key, sample('cut')),
            ckpt.manifest_put(key, 'm', '{}', NULL, token);
    PERFORM ckpt.batch_commit(batch_of(sink, token, 0, 0, '1/1 3/1'));
    PERFORM ckpt.batch_abort(abort_of(sink, token, 4));
    RETURN token;
END $$;
SELECT fill('s') AS token, fill('t') AS other_token, key_of('s') AS key \gset
SELECT views_with(:'key');

CALL ckpt.key_drop(:'key');
SELECT views_with(:'key');
SELECT views_with(key_of('t'));
SELECT outcomes_of('s', 5);
SELECT count(*) FROM ckpt.chain_verify(:'key');
SELECT count(*) FROM ckpt.cursor_get(:'key');
SELECT count(*) FROM ckpt.bookmark_list() AS key WHERE key = :'key';
SELECT check_name, ok FROM ckpt.doctor() WHERE check_name = 'catalog_invariants';

-- The running worker is fenced, and a restarted one waits.
SELECT ckpt.fence_check(:'key', :token);
SELECT ckpt.lease_renew(:'key', :token, '1 hour');
SELECT replace(report_of(format($$SELECT ckpt.lease_acquire(%L, 'ann', '1 hour', true)$$, :'key')), :'key', 'KEY');
SELECT ckpt.cut_put(:'key', sample('cut'));

-- After the resume it starts anew. No token, revision or place in the chain repeats.
CALL ckpt.key_resume(:'key');
SELECT holder, checkpoint_id, bookmark_revision, chain_length, last_moved_at, source, paused FROM ckpt.status WHERE key = :'key';
SELECT ckpt.fence_check(:'key', :token);
SELECT ckpt.lease_acquire(:'key', 'bob', '1 hour') AS new_token \gset
SELECT :new_token > :token, ckpt.source_check(:'key', 'other topic', :new_token),
       ckpt.item_claim(:'key', 'a', fencing_token => :new_token),
       ckpt.bookmark_put_returning(:'key', 'other', 1, '1', :new_token, expected_revision => 0),
       ckpt.set_register(:'key', checkpoint_set(1, 1, :new_token)),
       ckpt.manifest_put(:'key', 'm', '{"other": 1}', NULL, :new_token);
SELECT count(*) FROM ckpt.batch_commit(batch_of('s', :new_token, 0, 0, '1/1=new'));
SELECT ckpt.batch_commit(batch_of('s', :new_token, 1, :new_token, '4/1'));
SELECT chain_length, (SELECT namespace IS NOT NULL FROM ckpt.cursors WHERE key = :'key') FROM ckpt.status WHERE key = :'key';

-- An outside fence rises by one, and a key without a fence has only the pause.
SELECT ckpt.cursor_advance('term', 0, 2, 7), ckpt.item_claim('files', 'a');
CALL ckpt.key_pause('term');
CALL ckpt.key_drop('term');
CALL ckpt.key_drop('files');
SELECT ckpt.commit_outcome('term', 2), ckpt.commit_outcome('term', 3);
SELECT ckpt.cursor_advance('term', 0, 2, 7);
SELECT ckpt.cursor_advance('term', 0, 2, 8);
SELECT ckpt.item_claim('files', 'a');

-- To the admin's calls a dropped key is one that does not exist.
SELECT outcomes($$CALL ckpt.key_drop('term')$$, $$CALL ckpt.key_pause('term')$$, $$CALL ckpt.cursor_skip('term', 0, 1)$$,
                $$CALL ckpt.source_reset('term', 's')$$, $$CALL ckpt.item_forget('files', 'a')$$,
                $$CALL ckpt.bookmark_rewind('term', 1)$$, $$CALL ckpt.key_drop('mistyped')$$);
CALL ckpt.key_drop(NULL);
\set VERBOSITY terse
CALL ckpt.cursor_rewind('term', 0);
CALL ckpt.fence_reset('term', NULL);
\set VERBOSITY sqlstate
CALL ckpt.fence_reset('files', 3);
SELECT count(*) FROM ckpt.status WHERE key IN ('term', 'files');
CALL ckpt.key_resume('term');
SELECT ckpt.cursor_advance('term', 0, 2, 7);
SELECT ckpt.cursor_advance('term', 0, 2, 8);
