
-- Access
--
-- The tables named *_data are private. The C code reads and writes them directly, and finds their columns by name.

-- The role of a grant. Like regrole it is stored as an OID, so a grant follows a rename. Unlike regrole it is only
-- ever written and read as a name, in binary too: in another cluster the same OID is someone else.

CREATE TYPE ckpt.grantee;

CREATE FUNCTION ckpt.grantee_in(cstring) RETURNS ckpt.grantee
    AS 'MODULE_PATHNAME', 'ckpt_grantee_in' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.grantee_in(cstring) IS 'private: reads a grantee from text';

CREATE FUNCTION ckpt.grantee_out(ckpt.grantee) RETURNS cstring
    AS 'MODULE_PATHNAME', 'ckpt_grantee_out' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.grantee_out(ckpt.grantee) IS 'private: writes a grantee as text';

CREATE FUNCTION ckpt.grantee_receive(internal) RETURNS ckpt.grantee
    AS 'MODULE_PATHNAME', 'ckpt_grantee_receive' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.grantee_receive(internal) IS 'private: reads a grantee from bytes';

CREATE FUNCTION ckpt.grantee_send(ckpt.grantee) RETURNS bytea
    AS 'MODULE_PATHNAME', 'ckpt_grantee_send' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.grantee_send(ckpt.grantee) IS 'private: writes a grantee as bytes';

REVOKE ALL ON FUNCTION ckpt.grantee_in(cstring), ckpt.grantee_out(ckpt.grantee), ckpt.grantee_receive(internal),
    ckpt.grantee_send(ckpt.grantee) FROM PUBLIC;

CREATE TYPE ckpt.grantee (
    INPUT = ckpt.grantee_in, OUTPUT = ckpt.grantee_out, RECEIVE = ckpt.grantee_receive, SEND = ckpt.grantee_send,
    LIKE = oid, CATEGORY = 'N'
);
COMMENT ON TYPE ckpt.grantee IS 'private: a role, which leaves its cluster only by name';

CREATE CAST (ckpt.grantee AS oid) WITHOUT FUNCTION AS IMPLICIT;
COMMENT ON CAST (ckpt.grantee AS oid) IS 'private: lends a grantee the operators and indexes of oid';

CREATE CAST (regrole AS ckpt.grantee) WITHOUT FUNCTION AS ASSIGNMENT;
COMMENT ON CAST (regrole AS ckpt.grantee) IS 'private: converts the grants that were stored as regrole';

CREATE TABLE ckpt.grant_data (
    prefix  text COLLATE "C" NOT NULL,
    grantee ckpt.grantee NOT NULL,
    level   text NOT NULL,
    -- The prefix covers every key that starts with it. The default is for the dumps of releases before 0.3.0.
    legacy_reach boolean NOT NULL DEFAULT true,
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
COMMENT ON PROCEDURE ckpt.revoke_access IS 'takes away a role''s grants on this prefix and on narrower ones';

CREATE VIEW ckpt.grants WITH (security_barrier) AS
    SELECT r.rolname::text AS role_name, g.level, g.prefix,
           g.legacy_reach AND g.prefix ~ '[A-Za-z0-9]$' AS legacy_reach
    FROM ckpt.grant_data AS g JOIN pg_roles AS r ON r.oid = g.grantee
    WHERE ckpt.has_access(g.prefix, 'admin'::text);
COMMENT ON VIEW ckpt.grants IS 'the grants on prefixes that the caller administers';
GRANT SELECT ON ckpt.grants TO PUBLIC;
