-- What a prefix covers, in grants and in pauses.
\i test/lib/helpers.sql
\i test/lib/terse.sql
CREATE TABLE keys AS SELECT unnest('{billing,billing/x,billing/x/y,billing_hr,billing2/x,job-1,job,café,cafés}'::text[]) AS key;
GRANT SELECT ON keys TO PUBLIC;
CREATE ROLE regress_billing;
CREATE FUNCTION reach(OUT keys text) LANGUAGE sql SET role = 'regress_billing'
AS $$ SELECT string_agg(key, ' ') FROM keys WHERE ckpt.has_access(key, 'read') $$;

CALL ckpt.grant_access('regress_billing', 'admin', 'billing');
CALL ckpt.grant_access('regress_billing', 'read', 'job-');
CALL ckpt.grant_access('regress_billing', 'read', 'café');
SELECT reach();

-- A call on a prefix needs one grant that covers all of it.
SELECT count(ckpt.cursor_advance(key, 0, 1, 1)) FROM keys;
SET ROLE regress_billing;
SELECT with_each($$CALL ckpt.grant_access('pg_monitor', 'read', %L)$$, 'billing', 'billing/', 'billing_', 'bill', '');
SELECT with_each($$CALL ckpt.prefix_pause(%L)$$, 'billing_', 'job-');
RESET ROLE;

-- A revoke takes the narrower grants too. One that would change nothing under a wider grant is refused.
CALL ckpt.grant_access('regress_billing', 'write', 'billing/x');
CALL ckpt.grant_access('regress_billing', 'write', 'billing_hr');
SELECT report_of($$CALL ckpt.revoke_access('regress_billing', 'billing/y')$$);
CALL ckpt.revoke_access('regress_billing', 'billing');
SELECT reach();
CALL ckpt.revoke_access('regress_billing');
SELECT reach();
CALL ckpt.revoke_access('regress_billing');
DROP FUNCTION reach;
DROP ROLE regress_billing;

-- A pause covers new keys too, and lets reads, renewals, reports and repairs through.
SELECT ckpt.lease_acquire('billing/leased', 'w', '1 hour') AS token \gset
SELECT ckpt.item_claim('billing/files', 'a');
CALL ckpt.prefix_pause('billing');
CALL ckpt.prefix_pause('billing');
SELECT string_agg(key, ' ' ORDER BY key) FROM ckpt.status WHERE paused AND state = 'paused';
SELECT report_of($$SELECT ckpt.cursor_advance('billing', 1, 2, 1)$$);
SELECT state_of('SELECT ckpt.' || call) FROM unnest(ARRAY[
    $$item_claim('billing/files', 'b')$$, $$item_claim('billing/new', 'a')$$, $$lease_acquire('billing/new', 'w', '1 s')$$,
    $$cursor_advance_batch('{job,billing/x}', '{1,1}', '{2,2}', '{1,1}')$$, $$fence_check('billing/leased', 1)$$,
    $$cursor_advance('billing_hr', 1, 2, 1)$$, $$cursor_get('billing')$$, $$status_report('billing', 1, 5)$$,
    format($$lease_renew('billing/leased', %s, '1 hour')$$, :token)]) AS call;
CALL ckpt.cursor_skip('billing/x', 1, 2);

-- Each resume ends its own pause, and warns of the others.
\set VERBOSITY terse
CALL ckpt.prefix_pause('billing/x/');
CALL ckpt.key_pause('billing/x');
CALL ckpt.key_resume('billing/leased');
CALL ckpt.prefix_resume('billing/');
CALL ckpt.prefix_resume('billing');
SELECT string_agg(key, ' ' ORDER BY key) FROM ckpt.status WHERE paused;
SELECT prefix FROM ckpt.pauses;
SELECT ckpt.fence_check('billing/leased', :token);
SELECT event, detail FROM ckpt.events WHERE key = 'billing' AND starts_with(event, 'prefix') ORDER BY event_id;

-- Pauses of several lengths, open and closed, one within another.
BEGIN;
SELECT count(ckpt.item_claim(key, 'a'))
FROM unnest('{t,t/,t/1,t/1/x,t/10,t/2,t/2/,t/2/x,t/3-,t/3-x,t/3,t/444,t/444/x/y,t/444/z}'::text[]) AS key;
CALL ckpt.prefix_pause('t/1');
CALL ckpt.prefix_pause('t/2/');
CALL ckpt.prefix_pause('t/3-');
CALL ckpt.prefix_pause('t/444');
CALL ckpt.prefix_pause('t/444/x');
SELECT paused, string_agg(key, ' ' ORDER BY key) FROM ckpt.status WHERE key ^@ 't' GROUP BY 1 ORDER BY 1;
CALL ckpt.prefix_pause('');
SELECT bool_and(paused IS TRUE) FROM ckpt.status;
ROLLBACK;

-- A transaction sees its own pause, until it rolls that back.
BEGIN;
SAVEPOINT s;
CALL ckpt.prefix_pause('');
SELECT state_of($$SELECT ckpt.fence_check('job', 1)$$);
ROLLBACK TO s;
SELECT state_of($$SELECT ckpt.fence_check('job', 1)$$);
COMMIT;
