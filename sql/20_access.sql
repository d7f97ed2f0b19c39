
-- Access
--
-- The tables named *_data are private. The C code reads and writes them directly, and finds their columns by name.

CREATE TABLE ckpt.grant_data (
    prefix  text COLLATE "C" NOT NULL,
    grantee ckpt.grantee NOT NULL,
    level   text NOT NULL,
    PRIMARY KEY (prefix, grantee)
);
COMMENT ON TABLE ckpt.grant_data IS 'private: who may use which key prefix';

CREATE FUNCTION ckpt.has_access_estimate(request internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'ckpt_has_access_estimate' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.has_access_estimate IS 'private: tells the planner that has_access passes most rows';

CREATE FUNCTION ckpt.has_access(key text, level text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'ckpt_has_access' LANGUAGE c STABLE SUPPORT ckpt.has_access_estimate;
COMMENT ON FUNCTION ckpt.has_access IS 'whether the caller holds read, write or admin on a key or prefix';

CREATE PROCEDURE ckpt.grant_access(role_name text, level text, prefix text DEFAULT '')
    AS 'MODULE_PATHNAME', 'ckpt_grant_access' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.grant_access IS 'gives a role read, write or admin on the keys with a prefix';

CREATE PROCEDURE ckpt.revoke_access(role_name text, prefix text DEFAULT '')
    AS 'MODULE_PATHNAME', 'ckpt_revoke_access' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.revoke_access IS 'takes away a role''s grant on exactly this prefix';

CREATE VIEW ckpt.grants WITH (security_barrier) AS
    SELECT r.rolname::text AS role_name, g.level, g.prefix
    FROM ckpt.grant_data AS g JOIN pg_roles AS r ON r.oid = g.grantee
    WHERE ckpt.has_access(g.prefix, 'admin');
COMMENT ON VIEW ckpt.grants IS 'the grants on prefixes that the caller administers';
GRANT SELECT ON ckpt.grants TO PUBLIC;
