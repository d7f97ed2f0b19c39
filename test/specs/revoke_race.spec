# leases_revoke misses no open acquisition. A change of grants waits only for one that overlaps with it.
setup {
    CREATE ROLE regress_lead; CREATE ROLE regress_shared;
    CALL ckpt.grant_access('regress_lead', 'admin', 'team');
    CREATE TABLE lease (token numeric);
}
teardown {
    DROP TABLE lease; DROP ROLE regress_lead, regress_shared;
    TRUNCATE ckpt.key_data, ckpt.lease_data, ckpt.grant_data, ckpt.event_data;
}

session worker
step acquire { BEGIN; INSERT INTO lease SELECT ckpt.lease_acquire('new', 'w', '1 hour'); }
step w_commit { COMMIT; }
step check { SELECT ckpt.fence_check('new', token) FROM lease; }

session lead
setup { SET ROLE regress_lead; }
step l_begin { BEGIN; }
step l_grant_shared { CALL ckpt.grant_access('regress_shared', 'read', 'team/x'); }
step l_grant_self { CALL ckpt.grant_access('regress_lead', 'admin', 'team/x'); }
step l_commit { COMMIT; }
teardown { RESET ROLE; }

session admin
step a_begin { BEGIN; }
step revoke_leases { CALL ckpt.leases_revoke(1); }
step grant_elsewhere { CALL ckpt.grant_access('regress_shared', 'read', 'elsewhere'); }
step revoke_lead { CALL ckpt.revoke_access('regress_lead', 'team'); }
step a_commit { COMMIT; }
step grants { SELECT role_name, prefix FROM ckpt.grants ORDER BY 1, 2; }

permutation acquire revoke_leases w_commit check

# A team's admin who idles in a transaction holds up no one else, not even the revoke of their own grant.
permutation l_begin l_grant_shared grant_elsewhere revoke_lead l_commit grants

# Nor can they keep a narrower grant past that revoke, in either order.
permutation l_begin l_grant_self revoke_lead l_commit grants
permutation a_begin revoke_lead l_grant_self a_commit grants
