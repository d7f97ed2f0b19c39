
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
    'the constraint of a kind that 0.2.0 made: assert_schema, with the kind''s name in the error';

CREATE FUNCTION ckpt.schema_lint(schema jsonb, refs jsonb DEFAULT NULL, draft text DEFAULT NULL, root text DEFAULT NULL)
    RETURNS TABLE (location text, severity text, code text, message text)
    AS 'MODULE_PATHNAME', 'ckpt_schema_lint' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 1000 ROWS 2;
COMMENT ON FUNCTION ckpt.schema_lint(jsonb, jsonb, text, text) IS
    'the checks that a JSON Schema''s author wrote and that would not run';

-- Users' dumps name this type and call assert_spec, so neither can ever change.
CREATE TYPE ckpt.kind_spec;

CREATE FUNCTION ckpt.kind_spec_in(cstring) RETURNS ckpt.kind_spec
    AS 'MODULE_PATHNAME', 'ckpt_kind_spec_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.kind_spec_in(cstring) IS 'private: reads a kind_spec';

CREATE FUNCTION ckpt.kind_spec_out(ckpt.kind_spec) RETURNS cstring
    AS 'MODULE_PATHNAME', 'ckpt_kind_spec_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.kind_spec_out(ckpt.kind_spec) IS 'private: writes a kind_spec';
REVOKE ALL ON FUNCTION ckpt.kind_spec_in(cstring), ckpt.kind_spec_out(ckpt.kind_spec) FROM PUBLIC;

CREATE TYPE ckpt.kind_spec (INPUT = ckpt.kind_spec_in, OUTPUT = ckpt.kind_spec_out, STORAGE = external);
COMMENT ON TYPE ckpt.kind_spec IS 'private: a kind''s schema and options, as compressed JSON';

CREATE FUNCTION ckpt.assert_spec(spec ckpt.kind_spec, doc jsonb, created_as text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'ckpt_assert_spec' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.assert_spec(ckpt.kind_spec, jsonb, text) IS
    'the constraint of a kind: true, or raises 23514 with the kind''s name';

CREATE PROCEDURE ckpt.kind_create(kind text, schema jsonb, refs jsonb DEFAULT NULL, draft text DEFAULT NULL,
                                  formats boolean DEFAULT NULL, root text DEFAULT NULL, lint boolean DEFAULT true)
    AS 'MODULE_PATHNAME', 'ckpt_kind_define' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.kind_create(text, jsonb, jsonb, text, boolean, text, boolean) IS
    'creates a domain over jsonb that refuses the documents that break a JSON Schema';

CREATE PROCEDURE ckpt.kind_alter(kind text, schema jsonb, refs jsonb DEFAULT NULL, draft text DEFAULT NULL,
                                 formats boolean DEFAULT NULL, root text DEFAULT NULL, lint boolean DEFAULT true,
                                 validate boolean DEFAULT true)
    AS 'MODULE_PATHNAME', 'ckpt_kind_alter' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.kind_alter(text, jsonb, jsonb, text, boolean, text, boolean, boolean) IS
    'gives a kind another schema, and rewrites no table';

CREATE PROCEDURE ckpt.kind_validate(kind text) AS 'MODULE_PATHNAME', 'ckpt_kind_validate' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.kind_validate(text) IS 'checks the stored values of a kind, and blocks no writer';

CREATE FUNCTION ckpt.stored_kind(type oid)
    RETURNS TABLE (schema jsonb, refs jsonb, draft text, formats boolean, validated boolean, root text)
    AS 'MODULE_PATHNAME', 'ckpt_kind_definition' LANGUAGE c STABLE STRICT PARALLEL SAFE COST 1000 ROWS 1;
COMMENT ON FUNCTION ckpt.stored_kind(oid) IS 'private: what a domain''s constraint holds; no row if it is no kind';

CREATE VIEW ckpt.user_kinds AS
    SELECT format('%I.%I', n.nspname, t.typname) AS kind, d.schema, d.refs, d.draft, d.formats, d.validated, d.root
    FROM pg_type AS t
    JOIN pg_namespace AS n ON n.oid = t.typnamespace
    CROSS JOIN ckpt.stored_kind(t.oid) AS d
    WHERE t.typbasetype = 'jsonb'::regtype::oid AND NOT pg_is_other_temp_schema(n.oid);
COMMENT ON VIEW ckpt.user_kinds IS 'the kinds that kind_create has made';
GRANT SELECT ON ckpt.user_kinds TO PUBLIC;
