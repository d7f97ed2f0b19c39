
-- For whoever is on call

CREATE PROCEDURE ckpt.key_pause(key text, timeout interval DEFAULT NULL)
    AS 'MODULE_PATHNAME', 'ckpt_key_pause' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.key_pause(text, interval)
    IS 'admin: waits for open writes, then refuses writes and takeovers with KP008';

CREATE PROCEDURE ckpt.key_resume(key text)
    AS 'MODULE_PATHNAME', 'ckpt_key_resume' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.key_resume(text) IS 'admin: ends a pause, or starts a dropped key anew';

CREATE PROCEDURE ckpt.key_drop(key text)
    AS 'MODULE_PATHNAME', 'ckpt_key_drop' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.key_drop(text) IS 'admin: retires a pipeline: removes its state, and leaves its key paused';

CREATE PROCEDURE ckpt.cursor_skip(key text, expected numeric, checkpoint_id numeric)
    AS 'MODULE_PATHNAME', 'ckpt_cursor_skip' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.cursor_skip(text, numeric, numeric) IS 'admin: moves a cursor forwards, past what is not to be loaded';

CREATE PROCEDURE ckpt.source_reset(key text, source text)
    AS 'MODULE_PATHNAME', 'ckpt_source_reset' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.source_reset(text, text) IS 'admin: sets a key''s source, or none, and voids its token';

CREATE PROCEDURE ckpt.item_forget(key text, item text)
    AS 'MODULE_PATHNAME', 'ckpt_item_forget' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.item_forget(text, text) IS 'admin: lets an item be claimed again';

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
