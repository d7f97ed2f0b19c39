# A takeover ends a worker that idles with the key, and never a repair. test/t/stalled_holder.pl has the other cases.
setup {
    CREATE TABLE lease AS SELECT ckpt.lease_acquire('k', 'ann', '1 hour') AS token;
    SELECT ckpt.cursor_advance('k', 0, 1, token) FROM lease;
}
teardown { DROP TABLE lease; TRUNCATE ckpt.key_data, ckpt.lease_data, ckpt.event_data, ckpt.health_data; }

session admin
step repair { BEGIN; CALL ckpt.cursor_skip('k', 1, 5); }
step a_commit { COMMIT; }

session worker
step write { BEGIN; SELECT ckpt.cursor_advance('k', 1, 2, token) FROM lease; }
step w_commit { COMMIT; }

session successor
step take_soon { SELECT ckpt.lease_acquire('k', 'bob', '1 ms', force => true) > 0 AS acquired; }
step take_later { SELECT ckpt.lease_acquire('k', 'bob', '1 hour', force => true) > 0 AS acquired; }
step position { SELECT checkpoint_id FROM ckpt.cursor_get('k'); }

session bystander
step report { SELECT ckpt.status_report('k', token, 9, 'slow') FROM lease; }
step give_it_time { SELECT pg_sleep(0.3); }

permutation repair take_soon give_it_time a_commit position
permutation write take_later report give_it_time w_commit position

# Last, as the worker's connection ends.
permutation write take_soon(*) position
