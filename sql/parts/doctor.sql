
-- Gathers the checks into an array of {check_name, ok, detail}. doctor() calls this, as the tables' owner, once the
-- caller has passed the gate. That owner is a superuser, so every body on the way is bound when it is created, and
-- every call into schema ckpt has exactly the declared types: neither search_path nor an overload can redirect it.

CREATE FUNCTION ckpt.doctor_checks(long_transaction interval, large_table bigint) RETURNS jsonb
    LANGUAGE sql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    -- Otherwise a transaction keeps seeing the backends of its first look.
    SELECT pg_stat_clear_snapshot();

    SELECT jsonb_agg(jsonb_build_object(
        'check_name', check_name,
        'ok', CASE WHEN judged THEN n = 0 END,
        'detail', CASE WHEN NOT judged THEN 'Not judged on a standby: run doctor on the primary.'
                       WHEN n = 0 THEN found
                       ELSE concat('Found: ', array_to_string(faults[:5], '; '),
                                   CASE WHEN n > 5 THEN format('; and %s more', n - 5) END, '. ', advice) END))
    FROM (SELECT * FROM ckpt.doctor_durability
          UNION ALL SELECT * FROM ckpt.doctor_replicas
          UNION ALL SELECT * FROM ckpt.doctor_transactions(long_transaction)
          UNION ALL SELECT * FROM ckpt.doctor_migrations
          UNION ALL SELECT * FROM ckpt.doctor_invariants
          UNION ALL SELECT * FROM ckpt.doctor_protection
          UNION ALL SELECT * FROM ckpt.doctor_setup
          UNION ALL SELECT * FROM ckpt.doctor_replication
          UNION ALL SELECT * FROM ckpt.doctor_growth(large_table)) AS checks
    CROSS JOIN LATERAL coalesce(cardinality(faults), 0) AS n
    -- A standby sees neither the primary's settings, nor its transactions, nor its statistics.
    CROSS JOIN LATERAL (SELECT NOT pg_is_in_recovery() OR n > 0
                               OR check_name NOT IN ('fsync', 'full_page_writes', 'synchronous_commit', 'replicas',
                                                     'long_transactions', 'prepared_transactions', 'autovacuum',
                                                     'dead_rows')) AS j (judged);
END;
COMMENT ON FUNCTION ckpt.doctor_checks(interval, bigint) IS 'private: the checks behind doctor';
REVOKE ALL ON FUNCTION ckpt.doctor_checks(interval, bigint) FROM PUBLIC;

CREATE FUNCTION ckpt.doctor(long_transaction interval DEFAULT '1 minute', large_table bigint DEFAULT 10737418240)
    RETURNS TABLE (check_name text, ok boolean, detail text)
    AS 'MODULE_PATHNAME', 'ckpt_doctor' LANGUAGE c VOLATILE ROWS 12;
COMMENT ON FUNCTION ckpt.doctor IS 'admin: checks the settings and the state that the guarantees rest on';
