
-- JSON Schema's output form

CREATE FUNCTION ckpt.validation_report(kind text, doc jsonb) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_validation_report' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.validation_report IS 'the violations of a document, in JSON Schema''s "basic" output form';
