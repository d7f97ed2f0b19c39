-- Every routed call, on the keys :key and :neighbour of one shard, and the batches of the sink :sink. plproxy.pl runs
-- this with :schema as ckpt_proxy and, in a plain database, as ckpt, and compares the two outputs.
\set VERBOSITY sqlstate

SELECT :schema.has_access(:'key', 'write');
SELECT :schema.lease_acquire(:'key', 'a', '1 hour', timeout => '1 minute') AS token \gset
SELECT :schema.lease_acquire(:'key', 'b', '1 hour');
SELECT :schema.lease_renew(:'key', :token, '1 hour') BETWEEN now() + '50 min' AND now() + '70 min';
SELECT :schema.lease_release(:'key', :token);
CALL :schema.fence_reset(:'key', 987654321);
\set token 987654321

SELECT * FROM :schema.cursor_get(:'key');
SELECT :schema.cursor_advance(:'key', 0, 18446744073709551615, :token, '\x00ff');
SELECT * FROM :schema.cursor_get(:'key');
SELECT :schema.cursor_advance(:'key', 0, 1, 1);                                     -- KP001
SELECT :schema.cursor_advance(:'key', 0, 1, :token);                                -- KP002
SELECT :schema.cursor_advance(:'key', 0, 18446744073709551615, :token, '\x00ff');   -- KP003
SELECT :schema.cursor_advance(:'key', 0, 18446744073709551615, :token, '\x00fe');   -- KP004
SELECT :schema.cursor_advance(:'key', 0, 1, :token, timeout => '0');                -- KP006
SELECT :schema.cursor_advance(NULL, 0, 1, :token);                                  -- 22004
SELECT :schema.cursor_advance('', 0, 1, :token);                                    -- 22023
CALL :schema.cursor_rewind(:'key', 9007199254740993, :token);
SELECT * FROM :schema.cursor_get(:'key');

SELECT * FROM :schema.batch_commit(batch_of(:'sink', 5, 0, 0, '1/1=a 2/1= 2/2'));
SELECT * FROM :schema.batch_commit(batch_of(:'sink', 5, 0, 0, '1/1=a 2/1= 2/2'));
SELECT * FROM :schema.batch_abort(abort_of(:'sink', 5, 3, '1=a+x 2+y'));
SELECT id, :schema.commit_outcome(key_of(:'sink'), id) FROM generate_series(1, 4) AS id;
SELECT * FROM :schema.commit_range(key_of(:'sink'), 2, 9);
SELECT * FROM :schema.batch_commit('{}');                                           -- 23514
SELECT * FROM :schema.batch_commit('{"namespace": 1}');                             -- 23514
SELECT * FROM :schema.batch_commit(NULL);                                           -- 22004

CALL :schema.bookmark_put(:'key', 'o', 1, '{"offset": 9007199254740993}', fencing_token => :token);
SELECT :schema.bookmark_put_returning(:'key', 'o', 1, '2', :token, expected_revision => 1);
SELECT :schema.bookmark_compare_and_put(:'key', ckpt.bookmark_wrap('o', 1, '2'), 'o', 1, '3', :token);
CALL :schema.bookmark_put_batch(jsonb_build_array(
    jsonb_build_object('key', :'key', 'owner', 'o', 'schema_version', 1, 'data', 4, 'fencing_token', :token)));
CALL :schema.bookmark_put_batch('{"key": 1}');                                      -- 22023
CALL :schema.bookmark_put_batch(NULL);                                              -- 22004
CALL :schema.bookmark_delete(:'key', :token);
CALL :schema.bookmark_rewind(:'key', 1, :token);
SELECT * FROM :schema.bookmark_get(:'key', 'o', 1);
SELECT * FROM :schema.bookmark_get(:'key', 'another', 1);                           -- KP005
SELECT * FROM :schema.bookmark_list(:'key');
SELECT * FROM :schema.bookmark_plan('o', 1, :'key');

SELECT seq, prev_head, head FROM :schema.chain_append(:'key', '{"a": 1}', fencing_token => :token);
SELECT key, seq, head, manifest FROM :schema.chain_last(:'key');
SELECT key, seq, head, manifest FROM :schema.chain_range(:'key', 0, 9);
SELECT seq, code FROM :schema.chain_verify(:'key', sha256('not a head'));
SELECT :schema.chain_seal(:'key', 'secret') AS seal \gset
SELECT seq, code FROM :schema.chain_verify_seal(:'seal', 'secret');
SELECT seq, code FROM :schema.chain_verify_seal(:'seal', 'another');

SELECT :schema.set_register(:'key', sample_set(1));
SELECT :schema.restore_record(:'key', verification(7, 1));
SELECT :schema.restore_record(:'key', verification(7, 0));
SELECT :schema.set_get(:'key', :schema.set_latest_restorable(:'key'));

SELECT :schema.cut_put(:'key', sample('cut') || '{"status": "complete", "missing": []}');
SELECT :schema.cut_latest(:'key', 'orders-cut');
SELECT :schema.cut_ingest(:'key', record_key, NULL) FROM ckpt.cut_encode(sample('cut'));
SELECT :schema.cut_ingest(:'key', '\x00', NULL);                                    -- 22P03

SELECT :schema.set_latest_restorable(:'key') AS set \gset
SELECT :schema.restore_fail(:'key', verification(7, 1) ->> 'checkpointId', '2026-02-01 00:00Z', 'bad checksum');
SELECT :schema.set_latest_restorable(:'key');
CALL :schema.set_retire(:'key', :'set');
CALL :schema.set_retire(:'key', :'set');                                            -- 22023

SELECT :schema.manifest_put(:'key', 'full', '{"size": 9007199254740993}', fencing_token => :token);
SELECT :schema.manifest_put(:'key', 'next', '{}', NULL, :token, parent_id => 'full');
SELECT :schema.manifest_put(:'key', 'bad', '{}', NULL, :token);
SELECT :schema.manifest_put(:'key', 'bad', '[]', NULL, :token);                     -- KP004
SELECT :schema.manifest_report(:'key', 'bad', false, '2026-01-01 00:00Z', 'torn');
SELECT :schema.manifest_report(:'key', 'next', false, '2026-03-20 00:00Z');
SET DateStyle = 'SQL, DMY';
SELECT :schema.manifest_report(:'key', 'next', true, '2026-04-03 00:00Z');
RESET DateStyle;
SELECT * FROM :schema.manifest_latest(:'key');
SELECT * FROM :schema.manifest_lineage(:'key', 'next');
SELECT * FROM :schema.manifest_at(:'key', 'infinity');
SELECT :schema.manifest_put(:'key', 'old', '{}', NULL, :token, taken_at => '2020-01-01 00:00Z', files => '{a}');
SELECT :schema.manifest_tag(:'key', 'old', '{"loss": 1}');
CALL :schema.manifest_hold(:'key', 'old', 'audit');
SELECT manifest_id, keep, reasons FROM :schema.manifest_plan(:'key', '{"last": 1}');
CALL :schema.manifest_release(:'key', 'old', 'audit');
SELECT :schema.manifest_retire(:'key', '{bad}');
SELECT * FROM :schema.manifest_expire(:'key', '0');
SELECT * FROM :schema.files_expire(:'key', '0');                                     -- 22023
SELECT :schema.files_forget(:'key', '{}');

SELECT :schema.source_check(:'key', 'topic-1', :token);
SELECT :schema.source_check(:'key', 'topic-2', :token);                             -- KP007
SELECT :schema.reject_remove(:'key', '{1}');                                        -- 22023
CALL :schema.item_forget(:'key', 'never claimed');                                  -- 22023

SELECT :schema.watermark_get(:'neighbour');
SELECT :schema.watermark_advance(:'neighbour', NULL, '["2026-01-01T00:00:00Z", 9007199254740993]', 1);
SELECT :schema.watermark_advance(:'neighbour', NULL, '1', 1);                       -- KP002
SELECT :schema.watermark_get(:'neighbour');

SELECT format('%L::text[]', ARRAY[:'key', :'neighbour']) AS both \gset
CALL :schema.cursor_skip(:'key', 9007199254740993, 9007199254740995);
SELECT :schema.cursor_advance_batch(:both, '{9007199254740995, 0}', '{9007199254740997, 5}', ARRAY[:token, 1]);
SELECT :schema.cursor_advance_batch(:both, '{9007199254740997, 4}', '{9007199254740999, 6}', ARRAY[:token, 1]);   -- KP002
SELECT :schema.cursor_advance_batch(ARRAY[:'key', NULL], '{0, 0}', '{1, 1}', '{1, 1}');   -- 22004
SELECT :schema.cursor_advance_batch(NULL, '{0}', '{1}', '{1}');                     -- 22004
SELECT :schema.cursor_advance_batch('{}', '{}', '{}', '{}');
SELECT checkpoint_id FROM unnest(:both) AS key, :schema.cursor_get(key);

SELECT :schema.status_report(:'key', :token, 9007199254740999, 'no route');
SELECT :schema.status_report(:'key', 1, error => 'stale');                          -- KP001
CALL :schema.key_pause(:'key', timeout => '1 minute');
SELECT :schema.source_check(:'key', 'topic-1', :token);                             -- KP008
CALL :schema.source_reset(:'key', 'topic-2');                                       -- KP010
CALL :schema.source_reset(:'key', 'topic-2', keep_position => true);
CALL :schema.key_resume(:'key');
SELECT :schema.source_check(:'key', 'topic-2', :token + 1);
CALL :schema.key_drop(:'neighbour');
SELECT :schema.watermark_get(:'neighbour');
