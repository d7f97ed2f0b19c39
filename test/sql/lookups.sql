-- chain_last, chain_range and commit_range give the rows of the views, for a part of one key's history.
\i test/lib/helpers.sql
\i test/lib/teams.sql
\i test/lib/terse.sql
CALL fill_team('a');
CALL fill_team('b');

SELECT key, seq, manifest -> 'checkpointSetId' FROM ckpt.chain_last('a/main');
SELECT key, seq, manifest FROM ckpt.chain_range('a/main', 1, 2);
SELECT key = key_of('a'), checkpoint_id, participant_id, payload FROM ckpt.commit_range(key_of('a'), 2, 3);

-- Every column, with its name, is the view's.
SELECT (SELECT jsonb_agg(l) FROM ckpt.chain_last('a/main') AS l)
     = (SELECT jsonb_agg(v) FROM ckpt.chain_entries AS v WHERE key = 'a/main' AND seq = 4);
SELECT count(*), bool_and(
           (SELECT jsonb_agg(r) FROM ckpt.chain_range('a/main', first, last) AS r) IS NOT DISTINCT FROM
           (SELECT jsonb_agg(v ORDER BY seq) FROM ckpt.chain_entries AS v
            WHERE key = 'a/main' AND seq BETWEEN first AND last)), bool_and(
           (SELECT jsonb_agg(r) FROM ckpt.commit_range(key_of('a'), first, last) AS r) IS NOT DISTINCT FROM
           (SELECT jsonb_agg(v ORDER BY checkpoint_id, participant_id) FROM ckpt.commit_entries AS v
            WHERE key = key_of('a') AND checkpoint_id BETWEEN first AND last))
FROM unnest('{0, 1, 2, 3, 4, 5, 18446744073709551615}'::numeric[]) AS first,
     unnest('{0, 1, 2, 3, 4, 5, 18446744073709551615}'::numeric[]) AS last;

-- A checkpoint whose entries take many rows of the table comes whole, and in order.
SELECT count(*) FROM ckpt.batch_commit(batch_of('wide', 1, 0, 0, (
    SELECT string_agg(format('1/%s=%s', n, repeat('x', 500)), ' ') FROM generate_series(1, 100) AS n) || ' 2/1'));
SELECT count(*), bool_and(participant_id = place)
FROM ckpt.commit_range(key_of('wide'), 1, 1) WITH ORDINALITY AS r (key, id, participant_id, payload, place);

-- No history is no rows.
SELECT count(*) FROM ckpt.chain_last('a/leased');
SELECT count(*) FROM ckpt.chain_range('nothing', 0, 9);
SELECT count(*) FROM ckpt.commit_range('a/main', 0, 9);

SELECT with_each($$SELECT ckpt.chain_range('a/main', %L, 9)$$, '-1', '1.5', '18446744073709551616', 'NaN');
SELECT with_each($$SELECT ckpt.commit_range('a/main', 1, %L)$$, '-1', '1.5');
SELECT with_each($$SELECT ckpt.chain_last(%L)$$, '', NULL);
SELECT * FROM with_each_null('ckpt.chain_range', 'a/main', '0', '1');
SELECT * FROM with_each_null('ckpt.commit_range', 'a/main', '0', '1');

-- A refused rewind says where the history is, so that no one has to list it.
SELECT report_of(format('CALL ckpt.cursor_rewind(%L, 1)', key_of('wide'))) OFFSET 1;
SELECT report_of($$CALL ckpt.bookmark_rewind('a/main', 9)$$);
SELECT report_of($$CALL ckpt.bookmark_rewind('a/leased', 1)$$);
