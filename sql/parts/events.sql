
-- Events

CREATE TABLE ckpt.event_data (
    key         text COLLATE "C" NOT NULL, -- or a prefix
    event_id    bigint NOT NULL,
    occurred_at timestamptz NOT NULL,
    event       text NOT NULL,
    role_name   text NOT NULL,
    reason      text,
    detail      jsonb NOT NULL,
    PRIMARY KEY (key, event_id)
);
COMMENT ON TABLE ckpt.event_data IS 'private: who did what to each key';

-- The planner does not push a query's ORDER BY through a security barrier. With the order stated here, a query for a
-- key's last few events reads only those.
CREATE VIEW ckpt.events WITH (security_barrier) AS
    SELECT key, event_id, occurred_at, event, role_name, reason, detail
    FROM ckpt.event_data
    WHERE ckpt.has_access(key, CASE WHEN event IN ('grant_access', 'revoke_access', 'leases_revoke', 'migration_register')
                                    THEN 'admin' ELSE 'read' END)
    ORDER BY key DESC, event_id DESC;
COMMENT ON VIEW ckpt.events IS 'who took a key over, repaired it or gave access to it, and why; newest first';
GRANT SELECT ON ckpt.events TO PUBLIC;
