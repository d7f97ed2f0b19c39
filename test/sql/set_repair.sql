-- The two ways down for a checkpoint set: a failed restore, and retirement.
\i test/lib/helpers.sql
\i test/lib/compact.sql
\i test/lib/sets.sql

SELECT count(ckpt.set_register(key, checkpoint_set(n))) FROM unnest(ARRAY['k', 'other']) AS key, generate_series(1, 4) AS n;
SELECT count(ckpt.restore_record(key, verification(n, member, 5000)))
FROM unnest(ARRAY['k', 'other']) AS key, generate_series(1, 3) AS n, generate_series(0, 2) AS member;

CREATE FUNCTION verify(n bigint, member integer, millis numeric) RETURNS text LANGUAGE sql AS $$
    SELECT ckpt.restore_record('k', verification(n, member, millis));
    SELECT ckpt.set_latest_restorable('k');
$$;
CREATE FUNCTION fail(id text, failed_at timestamptz) RETURNS text LANGUAGE sql AS $$
    SELECT ckpt.restore_fail('k', id, failed_at);
    SELECT ckpt.set_latest_restorable('k');
$$;

SELECT ckpt.restore_fail(key => 'k', checkpoint_id => '3/1', failed_at => to_timestamp(7.0005), detail => 'bad checksum');
SELECT key, ckpt.set_latest_restorable(key) FROM ckpt.status ORDER BY key;
SELECT checkpoint_id, verified_at, restorable
FROM ckpt.checkpoint_members JOIN ckpt.checkpoint_sets USING (key, checkpoint_set_id)
WHERE key = 'k' AND generation = 3 ORDER BY 1;

-- The old verification does not count again, nor one up to the failure. A repeated or earlier failure changes nothing.
CREATE TABLE before AS TABLE ckpt.status;
SELECT verify(3, 1, 5000), verify(3, 1, 7000), fail('3/1', to_timestamp(7.0005)), fail('3/1', to_timestamp(1)), verify(3, 1, 6000);
SELECT ckpt.set_register('k', checkpoint_set(3)), ckpt.set_latest_restorable('k');
TABLE ckpt.status EXCEPT TABLE before;
SELECT verify(3, 1, 7001);

-- A failure that is older than the verification withdraws it too. The next must then be later than the verification.
SELECT fail('3/1', to_timestamp(2)), verify(3, 1, 7001), verify(3, 1, 7002);

-- Two members that have failed must both be verified again. A second failure raises the bar, and a tie does not pass it.
SELECT fail('3/0', to_timestamp(8)), fail('3/2', to_timestamp(8)), fail('3/2', to_timestamp(9));
SELECT verify(3, 0, 8001), verify(3, 2, 9000), verify(3, 2, 9001);

-- A member that was never verified can fail, so that a late report of an earlier success does not count.
SELECT fail('4/0', to_timestamp(6)), verify(4, 1, 5000), verify(4, 2, 5000), verify(4, 0, 5000), verify(4, 0, 6001);

-- The ends of both ranges of time.
SELECT fail('4/0', '4714-11-24 00:00:00+00 BC'), verify(4, 0, 6002);
SELECT outcomes($$SELECT fail('4/0', '294276-12-31 23:59:59.999999+00')$$);

-- An earlier release took a verification from any time. A failure withdraws it, and does not rule out the next.
SELECT verify(4, 0, 1700000000000);
UPDATE ckpt.member_data SET verified_millis = 18446744073709551615 WHERE key = 'k' AND checkpoint_id = '4/0';
SELECT fail('4/0', '2024-01-01'), verify(4, 0, 1710000000000), fail('4/0', now());

SELECT report_of($$SELECT fail('9/0', now())$$);
SELECT outcomes($$SELECT ckpt.restore_fail('absent', '1/0', now())$$, $$SELECT fail('', now())$$,
                $$SELECT fail('1/0', 'infinity')$$, $$SELECT fail('1/0', '-infinity')$$);
SELECT * FROM with_each_null('ckpt.restore_fail', 'k', '1/0', '2026-01-01', 'why');

-- The newest restorable set cannot be retired. An older one can, and so can a newer one that is not restorable.
SELECT report_of($$CALL ckpt.set_retire('k', 'set-3')$$);
CALL ckpt.set_retire(key => 'k', checkpoint_set_id => 'set-4');
BEGIN;
SET LOCAL synchronous_commit = off;
CALL ckpt.set_retire('k', 'set-1');
SHOW synchronous_commit;
COMMIT;
SELECT key, chain_length, ckpt.set_get(key, 'set-1') IS NOT NULL AS has_set_1,
       (SELECT string_agg(checkpoint_set_id, ' ') FROM ckpt.checkpoint_sets WHERE key = s.key) AS sets,
       (SELECT count(*) FROM ckpt.checkpoint_members WHERE key = s.key) AS members,
       (SELECT count(*) FROM ckpt.chain_verify(key)) AS chain_faults
FROM ckpt.status AS s ORDER BY key;

SELECT report_of($$SELECT ckpt.set_register('k', checkpoint_set(1))$$);
SELECT outcomes($$CALL ckpt.set_retire('k', 'set-1')$$, $$CALL ckpt.set_retire('absent', 'set-1')$$,
                $$SELECT verify(1, 0, 9000)$$, $$SELECT fail('1/0', now())$$);
SELECT * FROM with_each_null('ckpt.set_retire', 'k', 'set-2');

-- The ids of its members are free again, and a new member does not inherit the old one's failure.
SELECT ckpt.set_register('k', replace(checkpoint_set(4)::text, 'set-4', 'set-4b')::jsonb);
SELECT verify(4, 0, 1), verify(4, 1, 1), verify(4, 2, 1);

SELECT event, detail FROM ckpt.events WHERE key = 'k' AND (event_id <= 2 OR event = 'set_retire') ORDER BY event_id;

-- A pause lets a failure be reported, and stops retiring. restore_fail needs write access, and set_retire admin.
CREATE ROLE regress_set_tester;
CALL ckpt.grant_access('regress_set_tester', 'write', 'k');
CALL ckpt.key_pause('k');
SET ROLE regress_set_tester;
SELECT fail('4/1', now()), state_of($$CALL ckpt.set_retire('k', 'set-2')$$) AS retire,
       state_of($$SELECT ckpt.restore_fail('other', '1/0', now())$$) AS other_key;
RESET ROLE;
DROP ROLE regress_set_tester;
CALL ckpt.set_retire('k', 'set-2');
CALL ckpt.key_resume('k');
CALL ckpt.set_retire('k', 'set-2');

-- key_drop forgets the sets, their failures and the retired ids.
CALL ckpt.key_drop('k');
CALL ckpt.key_resume('k');
SELECT ckpt.set_register('k', checkpoint_set(n, token => 8)) FROM unnest(ARRAY[1, 3]) AS n;
SELECT verify(3, 0, 1), verify(3, 1, 1), verify(3, 2, 1);
SELECT ok FROM ckpt.doctor() WHERE check_name = 'catalog_invariants';
