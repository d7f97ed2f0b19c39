-- status_report, and what the view status makes of it.
\i test/lib/helpers.sql
\i test/lib/terse.sql
CREATE VIEW health AS SELECT key, checkpoint_id, watermark, source_end, lag, last_error, last_error_at IS NOT NULL AS has_failed, state
FROM ckpt.status ORDER BY key;
GRANT SELECT ON health TO PUBLIC;

SELECT ckpt.lease_acquire('topic', 'w', '1 hour') AS token \gset
SELECT ckpt.lease_acquire('lapsed', 'w', '1 us') > 0, ckpt.watermark_advance('marks', NULL, '["a", 1]', 1),
       ckpt.bookmark_put_returning('pages', 'api', 1, '1'), ckpt.status_report('topic', :token, 100), pg_sleep(0.001);
TABLE health;

-- An error stands until the next progress. A report of one fact leaves the other, and lag is never below 0.
SELECT ckpt.cursor_advance('topic', 0, 40, :token);
SELECT ckpt.status_report('topic', :token, error => 'row 41 is bad');
SELECT ckpt.fence_check('topic', :token), ckpt.status_report('topic', :token, 120);
SELECT * FROM health WHERE key = 'topic';
SELECT ckpt.cursor_advance('topic', 40, 130, :token);
SELECT * FROM health WHERE key = 'topic';
SELECT count(*) FROM ckpt.health_data;

-- It checks the token, works during a pause, and clips a long error.
SELECT ckpt.status_report('topic', :token - 1, 1);
SELECT ckpt.status_report('topic', source_end => 1);
SELECT ckpt.status_report('topic', :token, -1);
SELECT ckpt.status_report(NULL);
CALL ckpt.key_pause('topic');
SELECT ckpt.status_report('topic', :token, error => 'x' || repeat('é', 5000));
SELECT state, octet_length(last_error) FROM health WHERE key = 'topic';

-- A reader sees that it failed, and not why.
CREATE ROLE regress_reader;
CALL ckpt.grant_access('regress_reader', 'read');
SET ROLE regress_reader;
SELECT last_error, has_failed FROM health WHERE key = 'topic';
SELECT ckpt.status_report('topic', :token, 1);
RESET ROLE;
DROP ROLE regress_reader;

-- A job that fails before its first claim is seen, and any later claim ends that, also one that shares the key.
SELECT ckpt.status_report('files', error => 'no such file');
SELECT state FROM health WHERE key = 'files';
SELECT ckpt.item_claim('files', 'a');
SELECT state, last_moved_at IS NOT NULL FROM ckpt.status WHERE key = 'files';
SELECT ckpt.status_report('files', error => 'no such file');
SELECT ckpt.item_claim('files', 'a');
SELECT state FROM health WHERE key = 'files';
SELECT ckpt.item_claim('files', 'b');
SELECT state FROM health WHERE key = 'files';
SELECT ckpt.item_claim('files', 'b2');
SELECT ckpt.status_report('files', error => 'no such file');
SELECT ckpt.item_claim('files', 'b3');
SELECT state FROM health WHERE key = 'files';

-- Once the last note of a claim is half a minute old, the next claim is noted.
UPDATE ckpt.health_data SET noted_at = noted_at - '31 s'::interval WHERE key = 'files';
SELECT clock_timestamp() AS before, ckpt.item_claim('files', 'c') \gset
SELECT last_moved_at >= :'before' FROM ckpt.status WHERE key = 'files';

-- The end belongs to the source, and all of it to the key.
CALL ckpt.source_reset('topic', 'a');
BEGIN; CALL ckpt.source_reset('topic', 'b'); CALL ckpt.cursor_rewind('topic', 0); COMMIT;
SELECT source_end, lag FROM health WHERE key = 'topic';
CALL ckpt.key_drop('files');
SELECT ckpt.status_report('files', error => 'late');
CALL ckpt.key_resume('files');
SELECT * FROM health WHERE key = 'files';

-- A filter on a few keys reads only their rows.
SELECT count(ckpt.status_report(key, ckpt.lease_acquire(key, 'w', '1 hour'), 1))
FROM generate_series(1000, 2999) AS n, concat('many/', n) AS key;
ANALYZE;
CREATE VIEW rows_read AS
SELECT sum(pg_stat_get_xact_tuples_returned(oid)) AS n FROM pg_class WHERE relnamespace = 'ckpt'::regnamespace;
BEGIN;
SELECT n AS before FROM rows_read \gset
SELECT count(s) FROM ckpt.status AS s WHERE starts_with(key, 'many/111');
SELECT count(s) FROM ckpt.status AS s WHERE key IN ('many/1000', 'many/2000');
SELECT n - :before < 200 FROM rows_read;
COMMIT;

-- A claim also ends "failing" after other progress in its transaction.
DO $$
BEGIN
    PERFORM ckpt.item_claim('again', 'a');
    COMMIT;
    PERFORM ckpt.item_claim('again', 'b'), ckpt.status_report('again', error => 'no b2');
    PERFORM ckpt.item_claim('again', 'c');
    ASSERT (SELECT state FROM ckpt.status WHERE key = 'again') = 'stopped';
    PERFORM ckpt.status_report('again', error => 'bad c');
    COMMIT;
    CALL ckpt.item_forget('again', 'c');
    PERFORM ckpt.item_claim('again', 'c');
    ASSERT (SELECT state FROM ckpt.status WHERE key = 'again') = 'stopped';
END $$;
