\i test/lib/helpers.sql
\i test/lib/terse.sql

SELECT ckpt.watermark_get('k'), count(*) FROM ckpt.status;
SELECT report_of($$SELECT ckpt.watermark_advance('k', '1', '2', 7)$$);
SELECT ckpt.watermark_advance('k', NULL, jsonb_build_array(timestamptz '2026-03-01 10:00:00.25', 41), 7);
SELECT ckpt.watermark_get('k') AS first \gset
SELECT :'first';

-- It cannot go from 2026 back to 1970, nor stand still.
SELECT report_of(format($$SELECT ckpt.watermark_advance('k', %L, '["1970-01-01T00:00:00Z", 99]', 7)$$, :'first'));
SELECT report_of(format($$SELECT ckpt.watermark_advance('k', %L, %1$L, 7)$$, :'first'));
SELECT report_of($$SELECT ckpt.watermark_advance('k', NULL, '["1970-01-01T00:00:00Z", 99]', 7)$$);

-- expected may be spelled otherwise, as from a session in another time zone. A retry is KP002.
SELECT ckpt.watermark_advance('k', '["2026-03-01 15:30:00.250+05:30", 41.0]', '["2026-03-01T10:00:00.25Z", 42]', 7);
SELECT ckpt.watermark_advance('k', :'first', '["2026-03-01T10:00:00.25Z", 42]', 7);
SELECT ckpt.watermark_advance('k', '1', '2', 7);

-- The fence comes first, then a pause.
CALL ckpt.key_pause('k');
SELECT ckpt.watermark_advance('k', '1', '2', 6);
SELECT ckpt.watermark_advance('k', '1', '2', 7);
SELECT ckpt.watermark_get('k');
CALL ckpt.key_resume('k');

-- It is the key's bookmark, with that history and rewind.
SELECT revision, owner, schema_version, data FROM ckpt.bookmark_history ORDER BY revision;
SELECT bookmark_revision, last_moved_at IS NOT NULL FROM ckpt.status;
SELECT report_of($$CALL ckpt.bookmark_put('k', 'cdc', 1, '1', 7)$$);
CALL ckpt.bookmark_rewind('k', 1);
SELECT ckpt.watermark_get('k') = :'first';
SELECT ckpt.watermark_advance('k', :'first', '["2026-03-02T00:00:00Z", 1]', 7);
CALL ckpt.bookmark_delete('k', 8);
SELECT ckpt.watermark_get('k');
SELECT ckpt.watermark_advance('k', NULL, '"anew"', 8);

-- The repairs of a cursor say that they do not move it.
\set VERBOSITY terse
CALL ckpt.cursor_rewind('k', 0);
CALL ckpt.cursor_skip('k', 0, 5);
\set VERBOSITY sqlstate

-- Any other bookmark is KP005 for both calls.
CALL ckpt.bookmark_put('owner', 'cdc', 1, '1');
CALL ckpt.bookmark_put('bare', NULL, NULL, '1');
CALL ckpt.bookmark_put('newer', 'ckpt.watermark', 2, '1');
CALL ckpt.bookmark_put('older', 'ckpt.watermark', 0, '1');
CALL ckpt.bookmark_put('object', 'ckpt.watermark', 1, '{"a": 1}');
CALL ckpt.bookmark_put('imported', 'ckpt.watermark', 1, '1');
SELECT key, state_of(format('SELECT ckpt.watermark_get(%L)', key)),
       state_of(format($$SELECT ckpt.watermark_advance(%L, '1', '2', 7)$$, key))
FROM unnest('{owner,bare,newer,older,object,imported}'::text[]) AS key;
SELECT report_of($$SELECT ckpt.watermark_get('owner')$$);

-- What is no watermark.
SELECT with_each($$SELECT ckpt.watermark_advance('new', NULL, %L, 7)$$,
                 'null', 'true', '{"a": 1}', '[]', '[1,2,3,4,5,6,7,8,9]', '[1, null]', '[[1]]', '[1,2,3,4,5,6,7,"8"]');
SELECT report_of($$SELECT ckpt.watermark_advance('other', 'null', '1', 7)$$);
SELECT ckpt.watermark_advance('other', NULL, to_jsonb(repeat('x', 17000000)), 7);
SELECT ckpt.watermark_advance('other', NULL, '1', 7, '0');
SELECT * FROM with_each_null('ckpt.watermark_advance', 'imported', '2', '3', '7', '1 min');
SELECT ckpt.watermark_get(NULL);
SELECT count(*) FROM ckpt.status WHERE key = 'other';
