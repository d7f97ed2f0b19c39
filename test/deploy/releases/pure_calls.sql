-- A statement that succeeds for every routine that needs no grant. test/t/release_calls.pl fails if a release's is missing.
CREATE TABLE pure_calls (statement text);

CREATE FUNCTION stamp() RETURNS jsonb LANGUAGE sql
RETURN jsonb_build_object('epoch_id', 'd8bc0916-6045-4ee1-b71f-3db1c0dd63cd', 'seq', 880, 'prev_head', repeat('5a', 32));

CREATE FUNCTION receipt() RETURNS jsonb LANGUAGE sql
RETURN stamp() || jsonb_build_object('version', 0, 'head', repeat('6b', 32), 'manifest_version_id', 'v1');

CREATE FUNCTION capabilities() RETURNS jsonb LANGUAGE sql
RETURN '{"schemaVersion": 1, "policyId": "p", "policyVersion": 2, "operations": ["create"],
         "maxCheckpointBytes": 100, "maxStoreMembers": 3, "maxConcurrentOperations": 1}'::jsonb;

INSERT INTO pure_calls VALUES
    ($$SELECT ckpt.is_valid('checkpoint_set', backup_set(1))$$),
    ($$SELECT ckpt.is_valid('checkpoint_set', backup_set(1) - 'stores')$$),
    ($$SELECT * FROM ckpt.violations('checkpoint_set', backup_set(1) - 'stores')$$),
    ($$SELECT ckpt.assert_valid('checkpoint_set', backup_set(1))$$),
    ($$SELECT ckpt.redact(backup_set(1))$$),
    ($$SELECT * FROM ckpt.policy_violations(backup_set(1), capabilities())$$),
    ($$SELECT ckpt.json_schema('offsets')$$),
    ($$SELECT * FROM ckpt.kind_list() WHERE kind = 'offsets'$$),
    ($$SELECT ckpt.matches_schema('{"required": ["step"]}', '{}')$$),
    ($$SELECT * FROM ckpt.schema_violations('{"required": ["step"]}', '{}')$$),
    ($$SELECT ckpt.assert_schema('{"required": ["step"]}', '{"step": 1}')$$),
    ($$SELECT ckpt.assert_kind('{"required": ["step"]}', '{"step": 1}', '{}', '2020-12', false, 'public.run')$$),
    ($$SELECT ckpt.assert_spec('{"schema": true, "refs": {}, "draft": "07", "formats": true}', '1', 'public.run')$$),
    ($$CALL ckpt.kind_create('public.trial', '{"required": ["step"]}')$$),
    ($$CALL ckpt.kind_alter('public.run', '{"required": ["step"], "type": "object"}', validate => false)$$),
    ($$CALL ckpt.kind_validate('public.run')$$),
    ($$CALL ckpt.table_guard('guarded', 'a/other')$$),
    ($$CALL ckpt.table_waive('guarded')$$),
    ($$CALL ckpt.table_unguard('guarded')$$),
    ($$CALL ckpt.horizon(NULL)$$),
    ($$SELECT ckpt.validation_report('checkpoint_set', backup_set(1) - 'stores')$$),
    ($$SELECT * FROM ckpt.schema_lint('{"requierd": ["step"]}')$$),
    ($$SELECT ckpt.canonical_json('{"b": 1.50, "a": []}')$$),
    ($$SELECT ckpt.fingerprint('{"b": 1.50, "a": []}')$$),
    ($$SELECT ckpt.fingerprint_agg(n) FROM generate_series(1, 3) AS n$$),
    ($$SELECT ckpt.namespace_key(namespace_of('a'))$$),
    ($$SELECT ckpt.batch_fingerprint(sink_batch('a', 4))$$),
    ($$SELECT ckpt.batch_check_cursor(sink_batch('a', 4), '{"checkpoint_id": 2, "fencing_token": 1}')$$),
    ($$SELECT ckpt.bookmark_wrap('source', 2, '{"lsn": 1}')$$),
    ($$SELECT ckpt.bookmark_wrap('source', 2, '{"lsn": 1}', legacy => true)$$),
    ($$SELECT * FROM ckpt.bookmark_parse(ckpt.bookmark_wrap('source', 2, '{"lsn": 1}'))$$),
    ($$SELECT ckpt.bookmark_compat(ckpt.bookmark_wrap('source', 2, '{}'), 'source', 1)$$),
    ($$SELECT ckpt.exactly_once_wrap('{"lsn": 1}', 7)$$),
    ($$SELECT * FROM ckpt.exactly_once_unwrap(ckpt.exactly_once_wrap('{"lsn": 1}', 7))$$),
    ($$SELECT ckpt.chain_record_encode(receipt())$$),
    ($$SELECT ckpt.chain_record_decode(ckpt.chain_record_encode(receipt()))$$),
    ($$SELECT ckpt.chain_request(stamp())$$),
    ($$SELECT ckpt.chain_receipt(receipt(), sha256(''), 'v2')$$),
    ($$SELECT ckpt.chain_record_next(receipt())$$),
    ($$SELECT ckpt.chain_tip(0, 'copy_segment_finished', ckpt.chain_record_encode(receipt()))$$),
    ($$SELECT ckpt.chain_next_stamp('{"status": "empty", "record": null}', (stamp() ->> 'epoch_id')::uuid)$$),
    ($$SELECT ckpt.chain_head(sha256(''), 1, 'body')$$),
    ($$SELECT * FROM ckpt.cut_encode(barrier_cut(4))$$),
    ($$SELECT ckpt.cut_decode(record_key, record_value) FROM ckpt.cut_encode(barrier_cut(4))$$),
    ($$SELECT ckpt.cut_key_decode(record_key) FROM ckpt.cut_encode(barrier_cut(4))$$),
    ($$SELECT ckpt.cut_offset(barrier_cut(4), 'orders', 0)$$),
    ($$SELECT ckpt.cut_reached(barrier_cut(4), 'orders', 0, 4)$$),
    ($$SELECT * FROM ckpt.cut_partitions(barrier_cut(4))$$),
    ($$SELECT * FROM ckpt.cut_lag(barrier_cut(4), '{"orders": {"0": 1}}')$$);
