
-- Fingerprints of users' own data

CREATE FUNCTION ckpt.canonical_json(doc jsonb) RETURNS text
    AS 'MODULE_PATHNAME', 'ckpt_canonical_json' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.canonical_json IS 'the text of a document by RFC 8785, but with all the digits of its numbers';

CREATE FUNCTION ckpt.fingerprint(doc jsonb) RETURNS bytea
    AS 'MODULE_PATHNAME', 'ckpt_fingerprint' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.fingerprint IS 'the SHA-256 of the canonical text of a document, in UTF-8';

CREATE FUNCTION ckpt.fingerprint_agg_add(internal, anyelement) RETURNS internal
    AS 'MODULE_PATHNAME', 'ckpt_fingerprint_agg_add' LANGUAGE c STABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.fingerprint_agg_add IS 'private: counts a value in';

CREATE FUNCTION ckpt.fingerprint_agg_remove(internal, anyelement) RETURNS internal
    AS 'MODULE_PATHNAME', 'ckpt_fingerprint_agg_remove' LANGUAGE c STABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.fingerprint_agg_remove IS 'private: takes out a value that has left the frame of a window';

CREATE FUNCTION ckpt.fingerprint_agg_combine(internal, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'ckpt_fingerprint_agg_combine' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.fingerprint_agg_combine IS 'private: adds two partial results';

CREATE FUNCTION ckpt.fingerprint_agg_serialize(internal) RETURNS bytea
    AS 'MODULE_PATHNAME', 'ckpt_fingerprint_agg_serialize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.fingerprint_agg_serialize IS 'private: writes a partial result as bytes';

CREATE FUNCTION ckpt.fingerprint_agg_deserialize(bytea, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'ckpt_fingerprint_agg_deserialize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.fingerprint_agg_deserialize IS 'private: reads a partial result from bytes';

CREATE FUNCTION ckpt.fingerprint_agg_final(internal) RETURNS bytea
    AS 'MODULE_PATHNAME', 'ckpt_fingerprint_agg_final' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.fingerprint_agg_final IS 'private: hashes the count and the sum';

CREATE AGGREGATE ckpt.fingerprint_agg(value anyelement) (
    STYPE = internal, SSPACE = 64,
    SFUNC = ckpt.fingerprint_agg_add, FINALFUNC = ckpt.fingerprint_agg_final,
    PARALLEL = SAFE, COMBINEFUNC = ckpt.fingerprint_agg_combine,
    SERIALFUNC = ckpt.fingerprint_agg_serialize, DESERIALFUNC = ckpt.fingerprint_agg_deserialize,
    MSTYPE = internal, MSSPACE = 64,
    MSFUNC = ckpt.fingerprint_agg_add, MINVFUNC = ckpt.fingerprint_agg_remove, MFINALFUNC = ckpt.fingerprint_agg_final
);
COMMENT ON AGGREGATE ckpt.fingerprint_agg(anyelement) IS '32 bytes that stand for a batch of values, in any order and under any settings';
