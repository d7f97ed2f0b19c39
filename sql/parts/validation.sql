
-- Validation

CREATE FUNCTION ckpt.is_valid(kind text, doc jsonb) RETURNS boolean
    AS 'MODULE_PATHNAME', 'ckpt_is_valid' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.is_valid IS 'whether a document obeys every rule of its kind';

CREATE FUNCTION ckpt.violations(kind text, doc jsonb) RETURNS TABLE (path text, code text, message text)
    AS 'MODULE_PATHNAME', 'ckpt_violations' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20 ROWS 2;
COMMENT ON FUNCTION ckpt.violations IS 'the rules that a document breaks: up to 1,000 rows, then one row too_many';

CREATE FUNCTION ckpt.assert_valid(kind text, doc jsonb) RETURNS boolean
    AS 'MODULE_PATHNAME', 'ckpt_assert_valid' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.assert_valid IS 'true, or raises 23514 listing the violations; for CHECK constraints';

CREATE FUNCTION ckpt.reject_invalid() RETURNS trigger
    AS 'MODULE_PATHNAME', 'ckpt_reject_invalid' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.reject_invalid IS 'row trigger (column, kind): raises 23514 for an invalid document';

CREATE FUNCTION ckpt.redact(doc jsonb) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_redact' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.redact IS 'the document with every fencing token, at any depth, as "<redacted>"';

CREATE FUNCTION ckpt.policy_violations(manifest jsonb, capabilities jsonb)
    RETURNS TABLE (path text, code text, message text)
    AS 'MODULE_PATHNAME', 'ckpt_policy_violations' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20 ROWS 2;
COMMENT ON FUNCTION ckpt.policy_violations IS 'where a valid checkpoint set exceeds valid capabilities';

CREATE FUNCTION ckpt.json_schema(kind text) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_json_schema' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.json_schema IS 'a JSON Schema (2020-12) of the single-field rules of a kind';

CREATE FUNCTION ckpt.kind_list() RETURNS TABLE (kind text, description text)
    AS 'MODULE_PATHNAME', 'ckpt_kind_list' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 17;
COMMENT ON FUNCTION ckpt.kind_list IS 'the rows of the view kinds';

CREATE VIEW ckpt.kinds AS SELECT kind, description FROM ckpt.kind_list();
COMMENT ON VIEW ckpt.kinds IS 'the kinds of document that can be validated';
GRANT SELECT ON ckpt.kinds TO PUBLIC;
