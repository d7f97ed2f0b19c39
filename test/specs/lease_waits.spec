# Renewals, refused acquisitions and reads never wait for an open write. What does wait sees what it waited for.

setup
{
    CREATE TABLE lease AS SELECT ckpt.lease_acquire('k', 'ann', '1 hour') AS token;
    CREATE VIEW renewal AS SELECT ckpt.lease_renew('k', token, '2 hours') > now() AS renewed FROM lease;
}
teardown { DROP VIEW renewal; DROP TABLE lease; DROP EXTENSION ckpt; CREATE EXTENSION ckpt; }

session a
setup { BEGIN; }
step a_write { SELECT ckpt.cursor_advance('k', 0, 1, token), ckpt.bookmark_put_returning('k', 'o', 1, '1', token) FROM lease; }
step a_renew { TABLE renewal; }
step a_take { SELECT ckpt.lease_acquire('k', 'cat', '1 microsecond', force => true) IS NOT NULL AS acquired; }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
step b_rr { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM ckpt.cursors; }
step b_renew { TABLE renewal; }
step b_expire { SELECT ckpt.lease_renew('k', token, '1 microsecond') IS NOT NULL AS renewed FROM lease; }
step b_release { SELECT ckpt.lease_release('k', token) FROM lease; }
step b_acquire { SELECT ckpt.lease_acquire('k', 'bob', '1 hour') IS NOT NULL AS acquired; }
step b_other_key { SELECT ckpt.cursor_advance('other', 0, 1, 1); }
step b_read
{
    SELECT (SELECT checkpoint_id FROM ckpt.cursor_get('k')), (SELECT data FROM ckpt.bookmark_get('k', 'o', 1)),
           holder, lease_live FROM ckpt.status WHERE key = 'k';
}
step b_commit { COMMIT; }

session c
step c_acquire { SELECT ckpt.lease_acquire('k', 'cat', '1 hour') IS NOT NULL AS acquired; }

permutation a_write b_renew b_acquire b_read b_other_key a_commit b_read

# A heartbeat does not queue behind a renewal inside the worker's own long transaction.
permutation a_write a_renew b_renew b_acquire a_commit b_renew b_read

# cursor_get keeps to the snapshot, and a renewal raises no 40001.
permutation b_rr a_write a_renew a_commit b_read b_renew b_commit

# A renewal beside an open takeover does not lengthen the successor's lease.
permutation a_take b_renew a_commit b_read b_renew
permutation a_take b_renew a_rollback b_read b_renew

# A takeover of an expired lease waits for an open write, and is refused if the lease was renewed meanwhile.
permutation b_expire a_write c_acquire a_commit b_read
permutation b_expire a_write c_acquire b_renew a_commit b_read

# A release waits for an open write, and cannot end a successor's lease.
permutation a_write b_release a_commit b_read
permutation a_take b_release a_commit b_read
