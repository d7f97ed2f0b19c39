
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
