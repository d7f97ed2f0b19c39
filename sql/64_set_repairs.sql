
-- Failed restores and retired checkpoint sets

CREATE TABLE ckpt.withdrawal_data (
    key            text COLLATE "C" NOT NULL,
    checkpoint_id  text COLLATE "C" NOT NULL,
    through_millis numeric NOT NULL, -- only a later verification counts
    PRIMARY KEY (key, checkpoint_id)
);
COMMENT ON TABLE ckpt.withdrawal_data IS 'private: the members of checkpoint sets that have failed a test restore';

CREATE TABLE ckpt.retired_set_data (
    key               text COLLATE "C" NOT NULL,
    checkpoint_set_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (key, checkpoint_set_id)
);
COMMENT ON TABLE ckpt.retired_set_data IS 'private: the ids of retired checkpoint sets, which are never used again';

CREATE FUNCTION ckpt.restore_fail(key text, checkpoint_id text, failed_at timestamptz, detail text DEFAULT NULL)
    RETURNS void
    AS 'MODULE_PATHNAME', 'ckpt_restore_fail' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.restore_fail(text, text, timestamptz, text)
    IS 'withdraws the verification of one member of a set, which is then not restorable';

CREATE PROCEDURE ckpt.set_retire(key text, checkpoint_set_id text)
    AS 'MODULE_PATHNAME', 'ckpt_set_retire' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.set_retire(text, text) IS 'admin: removes a set and its members, unless it is the newest restorable one';
