-- Verifications, and the newest set that is proven restorable.
\i test/lib/helpers.sql
\i test/lib/compact.sql
\i test/lib/sets.sql

SELECT count(ckpt.set_register(key, checkpoint_set(n)))
FROM unnest(ARRAY['k', 'other']) AS key, unnest(ARRAY[2, 10, 9]) AS n;
CREATE FUNCTION verify(n bigint, VARIADIC members integer[]) RETURNS boolean LANGUAGE sql AS $$
    SELECT ckpt.restore_record('k', verification(n, member)) FROM unnest(members) AS member;
    SELECT restorable FROM ckpt.checkpoint_sets WHERE key = 'k' AND generation = n;
$$;

-- It takes the controller and every store, no token, and one member many times is still one.
SELECT ckpt.set_latest_restorable('k') AS none_yet, ckpt.set_latest_restorable('absent') AS no_key;
SELECT verify(9, 1, 2) AS stores_only, verify(2, 0, 1, 1, 1) AS one_store_short;
SELECT ckpt.restore_record('k', verification(2, 1, 1700000000000));
SELECT verify(2, 1) AS still_short, ckpt.set_latest_restorable('k');
SELECT verify(9, 0), ckpt.set_latest_restorable('k');

-- Newest means created last, not registered or verified last.
SELECT verify(2, 2), ckpt.set_latest_restorable('k');
SELECT verify(10, 2, 1, 0, 0), ckpt.set_latest_restorable('k');
SELECT key, checkpoint_set_id, restorable FROM ckpt.checkpoint_sets ORDER BY key, generation;

-- On a tie the greater generation wins. A time past the range of timestamptz is later than any other.
SELECT ckpt.set_register('k', checkpoint_set(n) || jsonb_build_object('createdAtUnixMillis', millis))
FROM (VALUES (11, 1700000010000), (3, 1700000010000), (4, 18446744073709551615)) AS sets (n, millis);
SELECT verify(11, 0, 1, 2), verify(3, 0, 1, 2), ckpt.set_latest_restorable('k');
SELECT verify(4, 0, 1, 2), ckpt.set_latest_restorable('k');

-- The latest verification is kept, whatever the order of arrival.
CREATE VIEW verified AS SELECT verified_at FROM ckpt.checkpoint_members WHERE key = 'k' AND checkpoint_id = '2/1';
SELECT ckpt.restore_record('k', verification(2, 1, 1));
TABLE verified;
SELECT ckpt.restore_record('k', verification(2, 1, 1700000000001));
TABLE verified;
SELECT outcomes($$SELECT ckpt.restore_record('k', verification(2, 1, 18446744073709551615))$$),
       state_of($$SELECT ckpt.restore_record('k', verification(2, 1, round(extract(epoch FROM now() + '1 hour') * 1000)))$$);
SELECT verify(2, 1) AS still_restorable;
TABLE verified;

-- A replayed registration keeps the verifications.
SELECT ckpt.set_register('k', checkpoint_set(9));
SELECT restorable FROM ckpt.checkpoint_sets WHERE key = 'k' AND generation = 9;

-- A verification neither needs nor moves a lease.
SELECT ckpt.lease_acquire('other', 'controller', '1 hour') AS token \gset
SELECT ckpt.restore_record('other', verification(2, 0));
SELECT ckpt.fence_check('other', :token);

SELECT report_of($$SELECT ckpt.restore_record('k', verification(5, 0))$$);
SELECT report_of($$SELECT ckpt.restore_record('k', verification(2, 0) || '{"generation": 3}')$$);
SELECT outcomes($$SELECT ckpt.restore_record('absent', verification(2, 0))$$);
SELECT report_of($$SELECT ckpt.restore_record('other', verification(2, 1, 0) || '{"checksumVerified": false}')$$);
SELECT * FROM with_each_null('ckpt.restore_record', 'other', verification(2, 1)::text);
SELECT * FROM with_each_null('ckpt.set_latest_restorable', 'k');
SELECT checkpoint_id FROM ckpt.checkpoint_members WHERE key = 'other' AND verified_at IS NOT NULL;
SELECT key FROM ckpt.status ORDER BY key;
