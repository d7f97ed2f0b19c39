
-- For whoever is on call

CREATE PROCEDURE ckpt.key_pause(key text, timeout interval DEFAULT NULL)
    AS 'MODULE_PATHNAME', 'ckpt_key_pause' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.key_pause(text, interval)
    IS 'admin: waits for open writes, then refuses writes and takeovers with KP008';

CREATE PROCEDURE ckpt.key_resume(key text)
    AS 'MODULE_PATHNAME', 'ckpt_key_resume' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.key_resume(text) IS 'admin: ends a pause, or starts a dropped key anew';

CREATE TABLE ckpt.pause_data (
    prefix    text COLLATE "C" PRIMARY KEY,
    paused_at timestamptz NOT NULL
);
COMMENT ON TABLE ckpt.pause_data IS 'private: the paused prefixes';

CREATE VIEW ckpt.pauses WITH (security_barrier) AS
    SELECT prefix, paused_at FROM ckpt.pause_data WHERE ckpt.has_access(prefix, 'read'::text);
COMMENT ON VIEW ckpt.pauses IS 'the paused prefixes';
GRANT SELECT ON ckpt.pauses TO PUBLIC;

CREATE PROCEDURE ckpt.prefix_pause(prefix text, timeout interval DEFAULT NULL)
    AS 'MODULE_PATHNAME', 'ckpt_prefix_pause' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.prefix_pause(text, interval) IS 'admin: pauses every key under a prefix, new ones too';

CREATE PROCEDURE ckpt.prefix_resume(prefix text)
    AS 'MODULE_PATHNAME', 'ckpt_prefix_resume' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.prefix_resume(text) IS 'admin: ends the pause of a prefix';

CREATE PROCEDURE ckpt.key_drop(key text)
    AS 'MODULE_PATHNAME', 'ckpt_key_drop' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.key_drop(text) IS 'admin: retires a pipeline: removes its state, and leaves its key paused';

CREATE PROCEDURE ckpt.cursor_skip(key text, expected numeric, checkpoint_id numeric)
    AS 'MODULE_PATHNAME', 'ckpt_cursor_skip' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.cursor_skip(text, numeric, numeric) IS 'admin: moves a cursor forwards, past what is not to be loaded';

CREATE PROCEDURE ckpt.source_reset(key text, source text, keep_position boolean DEFAULT false)
    AS 'MODULE_PATHNAME', 'ckpt_source_reset' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.source_reset(text, text, boolean) IS 'admin: sets a key''s source, or none, and voids its token';

CREATE PROCEDURE ckpt.item_forget(key text, item text)
    AS 'MODULE_PATHNAME', 'ckpt_item_forget' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.item_forget(text, text) IS 'admin: lets an item be claimed again';

CREATE FUNCTION ckpt.prune(older_than interval, keep_last bigint DEFAULT 10, max_rows bigint DEFAULT 10000)
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'ckpt_prune' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.prune(interval, bigint, bigint)
    IS 'admin: removes some old commits, revisions, cuts, events, items and manifests';

CREATE PROCEDURE ckpt.prune_all(older_than interval, keep_last bigint DEFAULT 10)
    AS 'MODULE_PATHNAME', 'ckpt_prune_all' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.prune_all(interval, bigint) IS 'admin: prunes all that is old now, and commits as it goes';
