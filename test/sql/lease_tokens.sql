-- Where the tokens of leases come from.
\i test/lib/terse.sql

-- Drawing one leaves lastval alone, also where it is not yet defined.
SELECT ckpt.lease_acquire('a', 'w', '1 hour');
SELECT lastval();
CREATE SEQUENCE runs START 501;
SELECT nextval('runs'), ckpt.lease_acquire('a', 'w', '1 hour'), lastval();
CALL ckpt.leases_revoke(10);
SELECT lastval();

-- One connection's serials are consecutive, and the sequence is never behind them.
SELECT count(DISTINCT token), max(token) - min(token)
FROM (SELECT ckpt.lease_acquire('k' || n, 'w', '1 hour') AS token FROM generate_series(1, 1000) AS n) AS drawn;
SELECT last_value - (SELECT max(token) FROM ckpt.lease_data) BETWEEN 0 AND 63 FROM ckpt.lease_serial;

-- What is left of a run is given up once the sequence has moved, whatever its options are.
ALTER SEQUENCE ckpt.lease_serial CACHE 50 INCREMENT 7;
SELECT setval('ckpt.lease_serial', 5000, false);
SELECT ckpt.lease_acquire('a', 'w', '1 hour');
SELECT ckpt.lease_acquire('a', 'w', '1 hour');

-- With the sequence left behind, as by logical replication, leases_revoke skips from the highest stored token.
CALL ckpt.fence_reset('a', NULL);
SELECT setval('ckpt.lease_serial', 1, false);
CALL ckpt.leases_revoke(100);
SELECT ckpt.lease_acquire('a', 'w', '1 hour');

-- A skip of as many leases as were lost passes all their tokens, although their connections left runs unused.
SELECT last_value AS backed_up FROM ckpt.lease_serial \gset
\connect
BEGIN;
SELECT count(ckpt.lease_acquire('a', 'w', '1 hour')) FROM generate_series(1, 64);
ROLLBACK;
\connect
BEGIN;
SELECT max(ckpt.lease_acquire('a', 'w', '1 hour')) AS lost FROM generate_series(1, 64) \gset
ROLLBACK;
SELECT setval('ckpt.lease_serial', :backed_up) > 0;
CALL ckpt.leases_revoke(128);
SELECT :lost - :backed_up > 128, ckpt.lease_acquire('a', 'w', '1 hour') > :lost;
