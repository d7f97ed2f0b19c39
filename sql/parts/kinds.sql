
-- Kinds of your own

CREATE FUNCTION ckpt.matches_schema(schema jsonb, doc jsonb, refs jsonb DEFAULT '{}', draft text DEFAULT '2020-12',
                                    formats boolean DEFAULT false) RETURNS boolean
    AS 'MODULE_PATHNAME', 'ckpt_matches_schema' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.matches_schema(jsonb, jsonb, jsonb, text, boolean) IS
    'whether a document obeys a JSON Schema';

CREATE FUNCTION ckpt.schema_violations(schema jsonb, doc jsonb, refs jsonb DEFAULT '{}', draft text DEFAULT '2020-12',
                                       formats boolean DEFAULT false)
    RETURNS TABLE (path text, code text, message text)
    AS 'MODULE_PATHNAME', 'ckpt_schema_violations' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20 ROWS 2;
COMMENT ON FUNCTION ckpt.schema_violations(jsonb, jsonb, jsonb, text, boolean) IS
    'where a document breaks a JSON Schema: up to 1,000 rows, then one row too_many';

CREATE FUNCTION ckpt.assert_schema(schema jsonb, doc jsonb, refs jsonb DEFAULT '{}', draft text DEFAULT '2020-12',
                                   formats boolean DEFAULT false) RETURNS boolean
    AS 'MODULE_PATHNAME', 'ckpt_assert_schema' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.assert_schema(jsonb, jsonb, jsonb, text, boolean) IS
    'true, or raises 23514 listing where a document breaks a JSON Schema';

-- Users' dumps call this function, so its name and arguments can never change.
CREATE FUNCTION ckpt.assert_kind(schema jsonb, doc jsonb, refs jsonb, draft text, formats boolean, created_as text)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'ckpt_assert_kind' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.assert_kind(jsonb, jsonb, jsonb, text, boolean, text) IS
    'the constraint of a domain that kind_create made: assert_schema, with the kind''s name in the error';

CREATE PROCEDURE ckpt.kind_create(kind text, schema jsonb, refs jsonb DEFAULT '{}', draft text DEFAULT '2020-12',
                                  formats boolean DEFAULT false)
    AS 'MODULE_PATHNAME', 'ckpt_kind_create' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.kind_create(text, jsonb, jsonb, text, boolean) IS
    'creates a domain over jsonb that refuses the documents that break a JSON Schema';

CREATE FUNCTION ckpt.kind_definition(type oid) RETURNS TABLE (schema jsonb, refs jsonb, draft text, formats boolean)
    AS 'MODULE_PATHNAME', 'ckpt_kind_definition' LANGUAGE c STABLE STRICT PARALLEL SAFE COST 1000 ROWS 1;
COMMENT ON FUNCTION ckpt.kind_definition(oid) IS 'private: what a domain''s constraint holds; no row if it is no kind';

CREATE VIEW ckpt.user_kinds AS
    SELECT format('%I.%I', n.nspname, t.typname) AS kind, d.schema, d.refs, d.draft, d.formats
    FROM pg_type AS t
    JOIN pg_namespace AS n ON n.oid = t.typnamespace
    CROSS JOIN ckpt.kind_definition(t.oid) AS d
    WHERE t.typbasetype = 'jsonb'::regtype::oid AND NOT pg_is_other_temp_schema(n.oid);
COMMENT ON VIEW ckpt.user_kinds IS 'the kinds that kind_create has made';
GRANT SELECT ON ckpt.user_kinds TO PUBLIC;
