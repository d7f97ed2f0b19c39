-- The rules that every kind shares: types, fields, ranges and paths.
\i test/lib/helpers.sql
\i test/lib/documents.sql

-- Every kind is described, accepts its sample, and refuses what is not an object.
SELECT kind, description <> '', verdict(kind, doc) FROM ckpt.kinds FULL JOIN samples USING (kind) ORDER BY kind;
SELECT scalar, v.path, v.code, v.message, count(*)
FROM ckpt.kinds, unnest('{null,true,1,1.5,"\"text\"","\"\"",[],"[{}]"}'::text[]) AS t,
     LATERAL (SELECT coalesce(t, 'null')::jsonb) AS s (scalar), ckpt.violations(kind, scalar) AS v
GROUP BY 1, 2, 3, 4 ORDER BY 1;

-- Arguments
SELECT report_of($$SELECT ckpt.is_valid('checkpoint-set', '{}')$$);
SELECT state_of(format('SELECT ckpt.%s(%L, ''{}'')', call, kind)), count(*)
FROM unnest('{is_valid,violations,assert_valid}'::text[]) AS call,
     unnest(ARRAY['', 'OFFSETS', 'offsets ', 'offset', repeat('x', 100000)]) AS kind
GROUP BY 1;
SELECT ckpt.is_valid(NULL, '{}'), ckpt.is_valid('offsets', NULL), ckpt.assert_valid('offsets', NULL),
       (SELECT count(*) FROM ckpt.violations('offsets', NULL)), ckpt.redact(NULL), ckpt.json_schema(NULL);
-- The kind may change from row to row of one query.
SELECT count(*) FILTER (WHERE ckpt.is_valid(k.kind, s.doc)), count(*) FROM samples AS k, samples AS s;

-- wrong_type
SELECT faults('offsets', 'appendedOffset = "40"', 'durableOffset = 30.0', 'consumeQueueOffset = 1.5', 'indexOffset = null');
SELECT faults('store_manifest', 'artifact = []', 'memberId = 5', 'backend = true', 'walRetained = "true"', 'offsets = 1');
SELECT faults('controller_manifest', 'voterIds = {}');
SELECT faults('controller_manifest', 'voterIds = [1, "2", null, [3], {}]');
SELECT faults('capabilities', 'operations = ["create", 1]', 'store = false');

-- missing_field; an optional field may be absent or null
SELECT verdict('offsets', '{}');
SELECT faults('checkpoint_set', 'releaseId', 'stores.2.offsets.indexOffset', 'controller.artifact.uri');
SELECT faults('capabilities', 'store = null');
SELECT faults('chain_record', 'head', 'manifest_version_id = null');

-- unknown_field suggests a near name only where that field is absent
SELECT faults('controller_request', 'checkpointId', 'checkpoint_id = "c"');
SELECT faults('controller_request', 'GENERATION = 1', 'barierId = "b"', 'checkpointSetIds = []', 'colour = "red"');
SELECT faults('commit_batch', 'entries.0.participantId = 1', 'entries.1.paylaod = ""');
-- Open objects take other fields, but a closed one inside them does not.
SELECT faults('commit_cursor', 'note = {"any": ["thing"]}');
SELECT faults('commit_namespace', 'note = 1', 'pipeline_identity.note = 1');

-- out_of_range at the ends of each type
SELECT faults('capabilities', 'schemaVersion = 65535', 'maxStoreMembers = 4294967295', 'policyVersion = 18446744073709551615');
SELECT faults('capabilities', 'schemaVersion = 65536', 'maxStoreMembers = 4294967296', 'policyVersion = 18446744073709551616');
SELECT faults('capabilities', 'schemaVersion = -1', 'maxStoreMembers = -1', 'policyVersion = -1');
SELECT faults('cut', 'epoch = -9223372036854775808', 'completed_at = 9223372036854775807', 'missing.0.partition = -2147483648');
SELECT faults('cut', 'epoch = -9223372036854775809', 'completed_at = 9223372036854775808', 'missing.0.partition = 2147483648');
-- A message does not repeat a huge value.
SELECT path, code, length(message) < 300
FROM ckpt.violations('artifact', damaged('artifact', 'generation = 1e100000', 'lengthBytes = 1e-16000',
     format('sha256 = "%s"', repeat('é', 100000)), format('checkpointId = "%s"', repeat('x', 100000))));

-- A path is a jsonpath that finds the field, however odd its name.
SELECT v.path, jsonb_path_query(doc, v.path::jsonpath) = to_jsonb(n)
FROM unnest(ARRAY['odd key', '', '1st', 'a.b', '$', '*', 'say "hi"', 'back\slash', E'line\nbreak', E'\x01', 'é', '😀',
                  'last', 'size', 'null', 'strict']) WITH ORDINALITY AS k (name, n),
     jsonb_set(sample('offsets'), ARRAY[name], to_jsonb(n)) AS doc, ckpt.violations('offsets', doc) AS v;
SELECT jsonb_path_query(doc, v.path::jsonpath)
FROM jsonb_set(sample('offsets'), ARRAY[repeat('é', 5000)], '"found by a long name"') AS doc,
     ckpt.violations('offsets', doc) AS v;

-- A document that was encoded twice is called out; any other string is not.
SELECT verdict('offsets', to_jsonb(sample('offsets')::text));
SELECT verdict('offsets', to_jsonb(E' \n' || sample('offsets')::text));
SELECT verdict('offsets', '"see the attachment"');

-- What jsonb has changed before ckpt sees it
SELECT verdict('commit_cursor', '{"checkpoint_id": "lost", "checkpoint_id": 1e2, "fencing_token": -0}');

-- 1,000 violations are all listed; one more is the row too_many.
SELECT faulty, count(*), max(n) FILTER (WHERE code = 'too_many')
FROM unnest('{999,1000,1001,50000}'::integer[]) AS faulty,
     ckpt.violations('capabilities', jsonb_set(sample('capabilities'), '{operations}', to_jsonb(array_fill(0, ARRAY[faulty]))))
     WITH ORDINALITY AS v (path, code, message, n)
GROUP BY 1 ORDER BY 1;
SELECT * FROM ckpt.violations('capabilities', jsonb_set(sample('capabilities'), '{operations}', to_jsonb(array_fill(0, '{1001}'))))
OFFSET 999;
