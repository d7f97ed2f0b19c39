-- Where the tokens of leases come from, and where they pass.
\i test/lib/terse.sql

-- They lie from 2^52 to below 2^53, as does nothing else.
SELECT ckpt.fence_check('outside', token) FROM (VALUES (2::numeric ^ 52)) AS t (token);
SELECT ckpt.fence_check('outside', 2::numeric ^ 53 - 1);
SELECT ckpt.fence_check('outside', 2::numeric ^ 52 - 1), ckpt.fence_check('above', 2::numeric ^ 53);
SELECT ckpt.lease_acquire('a', 'w', '1 hour') AS token \gset
SELECT floor(log(2, :token)), floor(log(2, ckpt.lease_acquire('outside', 'w', '1 hour'))),
       floor(log(2, ckpt.lease_acquire('above', 'w', '1 hour')));

-- One passes only on its own key, and creates no other.
SELECT ckpt.fence_check('small', 7);
SELECT ckpt.cursor_advance('mistyped', 0, 1, :token);
SELECT ckpt.item_claim('mistyped', 'i', fencing_token => :token);
SELECT ckpt.status_report('mistyped', :token, 1);
SELECT ckpt.fence_check('small', :token);
SELECT ckpt.fence_check('outside', :token);
CALL ckpt.fence_reset('small', :token);
CALL ckpt.fence_reset('a', :token);
SELECT key FROM ckpt.status ORDER BY key;

-- A key whose outside fence is in that range already takes outside tokens there. This rewind raises it by one.
SELECT ckpt.cursor_advance('small', 0, 1, 2::numeric ^ 52 - 1);
CALL ckpt.cursor_rewind('small', 0);
SELECT ckpt.fence_check('small', 2::numeric ^ 52 + 9);
CALL ckpt.fence_reset('small', 2::numeric ^ 52);

-- Drawing one leaves lastval alone, also where it is not yet defined.
SELECT lastval();
CREATE SEQUENCE runs START 501;
SELECT nextval('runs'), ckpt.lease_acquire('a', 'w', '1 hour') > :token, lastval();
CALL ckpt.leases_revoke(10);
SELECT lastval();

-- They rise, and the sequence is never behind them.
SELECT count(DISTINCT token), bool_and(token > previous)
FROM (SELECT token, lag(token) OVER (ORDER BY n) AS previous
      FROM (SELECT n, ckpt.lease_acquire('k' || n, 'w', '1 hour') FROM generate_series(1, 1000) AS n) AS d (n, token)) AS drawn;
SELECT last_value - (SELECT max(token % 2::numeric ^ 48) FROM ckpt.lease_data) BETWEEN 0 AND 63 FROM ckpt.lease_serial;

-- With the sequence lost, the clock keeps the next token above the last, and so does a skip that was not lost.
CALL ckpt.leases_revoke();
SELECT ckpt.lease_acquire('a', 'w', '1 hour') AS lost \gset
SELECT :lost > :token + 1000000000, pg_sleep(0.001);
SELECT setval('ckpt.lease_serial', 1, false);
SELECT ckpt.lease_acquire('new', 'w', '1 hour') > :lost;

-- With both lost, as by logical replication, leases_revoke skips from the highest stored token.
SELECT setval('ckpt.lease_serial', 1, false), setval('ckpt.lease_lead', 1, false);
CALL ckpt.leases_revoke(100);
SELECT ckpt.lease_acquire('newer', 'w', '1 hour') > :lost + 100;
