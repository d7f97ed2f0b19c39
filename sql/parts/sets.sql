
-- Checkpoint sets

CREATE TABLE ckpt.set_data (
    key               text COLLATE "C" NOT NULL,
    checkpoint_set_id text COLLATE "C" NOT NULL,
    release_id        text NOT NULL,
    generation        numeric NOT NULL,
    created_at        timestamptz,
    store_count       integer NOT NULL,
    total_bytes       numeric NOT NULL,
    verified_count    integer NOT NULL,
    restorable        boolean NOT NULL,
    fencing_token     numeric NOT NULL,
    manifest          jsonb NOT NULL, -- redacted
    PRIMARY KEY (key, checkpoint_set_id)
) WITH (toast_tuple_target = 256); -- manifests out of line: rows stay cheap to update and to walk in order
CREATE INDEX set_data_newest ON ckpt.set_data (key, restorable, created_at, generation);
COMMENT ON TABLE ckpt.set_data IS 'private: the registered checkpoint sets';

CREATE TABLE ckpt.member_data (
    key               text COLLATE "C" NOT NULL,
    checkpoint_id     text COLLATE "C" NOT NULL,
    checkpoint_set_id text COLLATE "C" NOT NULL,
    generation        numeric NOT NULL,
    member_id         text,    -- NULL for the controller
    uri               text NOT NULL,
    sha256            bytea NOT NULL,
    length_bytes      numeric NOT NULL,
    verified_millis   numeric, -- also holds the times that verified_at cannot
    verified_at       timestamptz,
    PRIMARY KEY (key, checkpoint_id)
);
CREATE INDEX member_data_set ON ckpt.member_data (key, checkpoint_set_id);
COMMENT ON TABLE ckpt.member_data IS 'private: the artifacts of each checkpoint set, and their verifications';

CREATE FUNCTION ckpt.set_register(key text, manifest jsonb) RETURNS text
    AS 'MODULE_PATHNAME', 'ckpt_set_register' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.set_register IS 'validates, stores and chains a checkpoint set: registered or replayed';

CREATE FUNCTION ckpt.set_get(key text, checkpoint_set_id text) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_set_get' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.set_get IS 'the whole manifest of a set, token included, or NULL';

CREATE FUNCTION ckpt.set_latest_restorable(key text) RETURNS text
    AS 'MODULE_PATHNAME', 'ckpt_set_latest_restorable' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.set_latest_restorable IS 'the id of the newest set whose members are all verified, or NULL';

CREATE FUNCTION ckpt.restore_record(key text, verification jsonb) RETURNS void
    AS 'MODULE_PATHNAME', 'ckpt_restore_record' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.restore_record IS 'records that one member of a set was restored and checked';

-- The planner does not push a query's ORDER BY through a security barrier. With the order stated here, a query
-- for one key's restorable sets with LIMIT 1 stops at the first row of set_data_newest.
CREATE VIEW ckpt.checkpoint_sets WITH (security_barrier) AS
    SELECT key, checkpoint_set_id, release_id, generation, created_at, store_count, total_bytes, restorable, manifest
    FROM ckpt.set_data
    WHERE ckpt.has_access(key, 'read')
    ORDER BY created_at DESC, generation DESC;
COMMENT ON VIEW ckpt.checkpoint_sets IS 'the registered sets, newest first, with their manifests redacted';

CREATE VIEW ckpt.checkpoint_members WITH (security_barrier) AS
    SELECT key, checkpoint_set_id, checkpoint_id,
           CASE WHEN member_id IS NULL THEN 'controller' ELSE 'store' END AS role,
           member_id, uri, sha256, length_bytes, verified_at
    FROM ckpt.member_data
    WHERE ckpt.has_access(key, 'read');
COMMENT ON VIEW ckpt.checkpoint_members IS 'the controller and stores of each set, and when each was last verified';

GRANT SELECT ON ckpt.checkpoint_sets, ckpt.checkpoint_members TO PUBLIC;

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
