\echo Use "CREATE EXTENSION ckpt CASCADE" to load this file. \quit

-- This script runs as a superuser, and whoever installs it may own schema ckpt and have filled it with
-- overloads. So nothing is looked up there unless it is qualified.
SET LOCAL search_path = pg_catalog, pg_temp;

-- The C code reads the tables as heaps.
SET LOCAL default_table_access_method = heap;

GRANT USAGE ON SCHEMA ckpt TO PUBLIC;

-- Locks for changing the extension's objects while workers run.

-- Its owner can add objects of their own to an extension, and those are left out.
CREATE VIEW ckpt.own_relations AS
    SELECT c.oid::regclass AS relation, c.relname, c.relkind, c.relowner
    FROM pg_extension AS e
    JOIN pg_depend AS d ON d.refclassid = 'pg_extension'::regclass AND d.refobjid = e.oid AND d.deptype = 'e'
    JOIN pg_class AS c ON d.classid = 'pg_class'::regclass AND c.oid = d.objid
    JOIN pg_roles AS r ON r.oid = c.relowner
    WHERE e.extname = 'ckpt'
      AND (r.rolsuper OR r.oid = (SELECT relowner FROM pg_class WHERE relnamespace = e.extnamespace AND relname = 'key_data'));
COMMENT ON VIEW ckpt.own_relations IS 'private: the tables, views and sequences that the scripts made';

-- Workers lock tables in no fixed order, so no order of ours is free of deadlock. Instead, a wait is long only while we
-- hold nothing. Any other wait ends before a worker that is waiting for us starts to look for a deadlock. We then let
-- go of everything, give the workers time to catch up, and start again with the relation that was busy. The times are
-- random, because workers that were all released at once meet the next attempt in the same state.
CREATE PROCEDURE ckpt.lock_catalog(altered regclass[]) LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    callers_timeout CONSTANT text := current_setting('lock_timeout');
    patience CONSTANT interval := least(current_setting('deadlock_timeout')::interval / 2, '0.5 s');
    wanted regclass[] := ARRAY(SELECT relation FROM ckpt.own_relations WHERE relkind = 'r' OR relation = ANY (altered)
                               ORDER BY relname <> 'key_data', relname);
    started timestamptz;
    time_left float8;
    busy regclass;
BEGIN
    LOOP
        started := clock_timestamp();
        BEGIN
            FOREACH busy IN ARRAY wanted LOOP
                IF busy = ANY (altered) THEN
                    -- This changes nothing. LOCK on a view would also lock all that the view reads, such as pg_authid.
                    EXECUTE format('ALTER TABLE %s OWNER TO %s', busy,
                                   (SELECT relowner::regrole FROM pg_class WHERE oid = busy));
                ELSE
                    EXECUTE format('LOCK ONLY %s IN SHARE ROW EXCLUSIVE MODE', busy);
                END IF;
                time_left := extract(epoch FROM started + patience - clock_timestamp());
                PERFORM set_config('lock_timeout', greatest(1, 500 * time_left * random() ^ 3)::integer::text, true);
            END LOOP;
            EXIT;
        EXCEPTION WHEN lock_not_available THEN
            IF busy = wanted[1] THEN RAISE; END IF;
            wanted := busy || array_remove(wanted, busy);
            PERFORM pg_sleep_for(least(clock_timestamp() - started, patience) * (1 + 3 * random()));
        END;
    END LOOP;
    PERFORM set_config('lock_timeout', callers_timeout, true);
END $$;
COMMENT ON PROCEDURE ckpt.lock_catalog(regclass[]) IS 'private: keeps writers from every table, and readers from these';
REVOKE ALL ON PROCEDURE ckpt.lock_catalog(regclass[]) FROM PUBLIC;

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

-- JSON Schema's output form

CREATE FUNCTION ckpt.validation_report(kind text, doc jsonb) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_validation_report' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.validation_report IS 'the violations of a document, in JSON Schema''s "basic" output form';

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

-- PostgreSQL does not know that ckpt.is_valid('ml.run', doc) depends on a type. These event triggers do.

-- This runs in everyone's DDL. It calls no C, which a connection with an older library would lack. It names nothing in
-- schema ckpt either, where the database's owner could put code of their own. So it is one function.
CREATE FUNCTION ckpt.guard_kind_names() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    named jsonb := '{}';  -- for each kind that is named: its type and its constraint before the command
    home oid;
    asserts oid[];
    use record;
    parts text[];
    kind record;
BEGIN
    IF tg_tag !~ '^(ALTER|DROP) (DOMAIN|TYPE|SCHEMA|EXTENSION|OWNED)$' THEN
        PERFORM FROM pg_constraint WHERE contypid > 0 AND NOT convalidated;
        IF NOT FOUND THEN
            RETURN;
        END IF;
    ELSIF tg_event = 'ddl_command_end' THEN
        named := coalesce(nullif(current_setting('ckpt_ddl.named_kinds', true), ''), '{}');
    END IF;
    home := (SELECT extnamespace FROM pg_extension WHERE extname = 'ckpt');
    asserts := ARRAY(SELECT oid FROM pg_proc WHERE proname IN ('assert_kind', 'assert_spec') AND pronamespace = home);

    FOR use IN
        WITH RECURSIVE callers AS (
            SELECT DISTINCT d.classid, d.objid
            FROM pg_proc AS p JOIN pg_depend AS d ON d.refclassid = p.tableoid AND d.refobjid = p.oid
            WHERE p.proname IN ('is_valid', 'violations', 'assert_valid', 'validation_report', 'json_schema', 'reject_invalid')
              AND p.pronamespace = home AND d.deptype = 'n'
        ), checking_types (domain, type) AS (
            -- A kind that is being altered or is not validated, its array, and the domains over those.
            SELECT contypid, contypid FROM pg_constraint
            WHERE contypid > 0 AND NOT convalidated AND tg_event = 'ddl_command_end'
            UNION
            SELECT t.domain, d.objid FROM checking_types AS t
            JOIN pg_depend AS d ON (d.refclassid, d.refobjid, d.classid) = ('pg_type'::regclass, t.type, 'pg_type'::regclass)
        ), uses (classid, objid, written, is_cast) AS (
            -- Each short string in an expression that makes such a call. Printing the expression would lock its table.
            SELECT c.classid, c.objid, convert_from(substr(literal.bytes, 5), getdatabaseencoding()) COLLATE "C", false
            FROM callers AS c,
                 LATERAL (SELECT conbin::text FROM pg_constraint WHERE (tableoid, oid) = (c.classid, c.objid)
                          UNION ALL
                          SELECT concat(indexprs, indpred) FROM pg_index
                          WHERE ('pg_class'::regclass, indexrelid) = (c.classid, c.objid)
                          UNION ALL
                          SELECT adbin::text FROM pg_attrdef WHERE (tableoid, oid) = (c.classid, c.objid)
                          UNION ALL
                          SELECT ev_action::text FROM pg_rewrite WHERE (tableoid, oid) = (c.classid, c.objid)
                          UNION ALL
                          SELECT prosqlbody::text FROM pg_proc WHERE (tableoid, oid) = (c.classid, c.objid)
                          UNION ALL
                          SELECT tgqual::text FROM pg_trigger WHERE (tableoid, oid) = (c.classid, c.objid)) AS e (tree),
                 regexp_matches(e.tree, ':consttype (?:25|1043) [^{}]* :constvalue [0-9]{1,3} . ([-0-9 ]+) ]', 'g') AS m,
                 LATERAL (SELECT decode(string_agg(lpad(to_hex(byte::integer & 255), 2, '0'), '' ORDER BY n), 'hex')
                          FROM string_to_table(m[1], ' ') WITH ORDINALITY AS b (byte, n)) AS literal (bytes)
            UNION
            -- The second argument of a trigger. Each ends in a zero byte.
            SELECT c.classid, c.objid, convert_from(substr(rest, 1, length(rest) - 1), getdatabaseencoding()), false
            FROM callers AS c
            JOIN pg_trigger AS t ON (t.tableoid, t.oid) = (c.classid, c.objid)
            JOIN pg_proc AS p ON p.oid = t.tgfoid AND p.proname = 'reject_invalid',
                 substr(t.tgargs, position(decode('00', 'hex') IN t.tgargs) + 1) AS rest
            WHERE t.tgnargs = 2
            UNION
            -- Casts to those.
            SELECT d.classid, d.objid, t.domain::regtype::text, true
            FROM checking_types AS t
            JOIN pg_depend AS d ON (d.refclassid, d.refobjid, d.deptype, d.objsubid) = ('pg_type'::regclass, t.type, 'n', 0)
            WHERE d.classid <> 'pg_proc'::regclass
               OR EXISTS (SELECT FROM pg_proc WHERE oid = d.objid AND strpos(prosqlbody, format(':resulttype %s ', t.type)) > 0)
            UNION
            -- What uses a view or an SQL function names the kinds that those name.
            SELECT d.classid, d.objid, u.written, u.is_cast
            FROM uses AS u,
                 LATERAL (SELECT u.classid, u.objid WHERE u.classid = 'pg_proc'::regclass
                          UNION ALL
                          SELECT c.tableoid, c.oid FROM pg_rewrite AS r JOIN pg_class AS c ON c.oid = r.ev_class
                          WHERE (r.tableoid, r.oid) = (u.classid, u.objid) AND c.relkind = 'v') AS via (classid, objid)
            JOIN pg_depend AS d ON (d.refclassid, d.refobjid, d.deptype) = (via.classid, via.objid, 'n')
        )
        SELECT u.written, u.is_cast, age(o.made) <= 0 AS is_new, o.classid <> 'pg_trigger'::regclass AS keeps_verdicts,
               pg_describe_object(o.classid, o.objid, o.objsubid) COLLATE "C" AS object
        FROM uses AS u,
             LATERAL (SELECT tableoid, oid, 0, xmin FROM pg_constraint
                      WHERE (tableoid, oid) = (u.classid, u.objid) AND contype = 'c'
                      UNION ALL
                      SELECT tableoid, oid, 0, xmin FROM pg_class
                      WHERE (tableoid, oid) = (u.classid, u.objid) AND relkind IN ('i', 'I')
                      UNION ALL
                      SELECT 'pg_class'::regclass, adrelid, adnum, d.xmin
                      FROM pg_attrdef AS d JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
                      WHERE (d.tableoid, d.oid) = (u.classid, u.objid) AND attgenerated <> ''
                      UNION ALL
                      SELECT c.tableoid, c.oid, 0, r.xmin FROM pg_rewrite AS r JOIN pg_class AS c ON c.oid = r.ev_class
                      WHERE (r.tableoid, r.oid) = (u.classid, u.objid) AND c.relkind = 'm'
                      UNION ALL
                      SELECT tableoid, oid, 0, xmin FROM pg_trigger
                      WHERE (tableoid, oid) = (u.classid, u.objid)) AS o (classid, objid, objsubid, made)
        WHERE u.written LIKE '%.%'
        ORDER BY object
    LOOP
        BEGIN
            parts := parse_ident(use.written);
        EXCEPTION WHEN invalid_parameter_value THEN
            parts := '{}';
        END;
        CONTINUE WHEN cardinality(parts) <> 2;

        SELECT format('%I.%I', parts[1], parts[2]) AS name, t.oid AS type, c.oid AS assertion, c.convalidated,
               tg_tag = 'ALTER DOMAIN' AND age(c.xmin) <= 0 AS is_altered INTO kind
        FROM (SELECT) AS one
        LEFT JOIN pg_namespace AS n ON n.nspname = parts[1]
        LEFT JOIN pg_type AS t ON t.typnamespace = n.oid AND t.typname = parts[2]
        LEFT JOIN pg_constraint AS c ON c.contypid = t.oid AND EXISTS (
            SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND refobjid = ANY (asserts));

        IF tg_event = 'ddl_command_start' THEN
            IF kind.assertion IS NOT NULL THEN
                named := named || jsonb_build_object(kind.name, ARRAY[kind.type, kind.assertion]);
            END IF;
        ELSIF named ? kind.name AND (named -> kind.name ->> 0)::oid IS DISTINCT FROM kind.type THEN
            RAISE 'cannot drop or rename kind % because % names it', kind.name, use.object
                USING ERRCODE = '2BP01', HINT = 'Drop that first. A column of the kind''s type needs no such check.';
        ELSIF NOT use.keeps_verdicts THEN
            CONTINUE;
        ELSIF named ? kind.name AND (named -> kind.name ->> 1)::oid IS DISTINCT FROM kind.assertion
              OR use.is_cast AND kind.is_altered THEN
            RAISE 'cannot alter kind % because % names it', kind.name, use.object
                USING ERRCODE = '2BP01', HINT = 'Drop that first, and create it again once the kind is validated.';
        ELSIF use.is_new AND NOT kind.convalidated THEN
            RAISE '% cannot name kind %, which is not validated', use.object, kind.name
                USING ERRCODE = '55000', DETAIL = 'A dump would not restore.',
                      HINT = format('Call ckpt.kind_validate(%L) first.', kind.name);
        END IF;
    END LOOP;

    IF tg_event = 'ddl_command_start' THEN
        PERFORM set_config('ckpt_ddl.named_kinds', named::text, true);
    END IF;
END $$;
COMMENT ON FUNCTION ckpt.guard_kind_names() IS 'private: refuses to change a kind that something stored names';
REVOKE ALL ON FUNCTION ckpt.guard_kind_names() FROM PUBLIC;

CREATE EVENT TRIGGER ckpt_kinds_before ON ddl_command_start
    WHEN TAG IN ('ALTER DOMAIN', 'ALTER TYPE', 'ALTER SCHEMA', 'ALTER EXTENSION',
                 'DROP DOMAIN', 'DROP TYPE', 'DROP SCHEMA', 'DROP EXTENSION', 'DROP OWNED')
    EXECUTE FUNCTION ckpt.guard_kind_names();
COMMENT ON EVENT TRIGGER ckpt_kinds_before IS 'private: notes the kinds that something stored names';
ALTER EVENT TRIGGER ckpt_kinds_before ENABLE ALWAYS;

CREATE EVENT TRIGGER ckpt_kinds_after ON ddl_command_end
    WHEN TAG IN ('ALTER DOMAIN', 'ALTER TYPE', 'ALTER SCHEMA', 'ALTER EXTENSION',
                 'DROP DOMAIN', 'DROP TYPE', 'DROP SCHEMA', 'DROP EXTENSION', 'DROP OWNED',
                 'CREATE TABLE', 'ALTER TABLE', 'CREATE INDEX', 'CREATE DOMAIN', 'CREATE MATERIALIZED VIEW')
    EXECUTE FUNCTION ckpt.guard_kind_names();
COMMENT ON EVENT TRIGGER ckpt_kinds_after IS 'private: refuses a change to one of those';
ALTER EVENT TRIGGER ckpt_kinds_after ENABLE ALWAYS;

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

-- Fences and leases

-- Every write on a key updates its row here, which is what orders writers and takeovers.
CREATE TABLE ckpt.key_data (
    key               text COLLATE "C" PRIMARY KEY,
    fence_source      "char" NOT NULL, -- n: no fence, o: outside token, l: lease token, v: voided lease token.
                                       -- NOLV while the key is paused, and 0123 once it is dropped
    fence             numeric,         -- negated while the key is paused or dropped
    holder            text,            -- NULL once the lease has ended
    cursor_id         numeric,
    cursor_token      numeric,
    cursor_from       numeric,         -- with cursor_digest, the last move, to recognise its retry. cursor_id after a skip
    cursor_digest     bytea,
    cursor_peak       numeric,         -- the highest that the cursor has ever been
    cursor_updated_at timestamptz,
    namespace         jsonb,
    bookmark_revision bigint NOT NULL, -- the last one used, also by a delete
    has_bookmark      boolean NOT NULL,
    bookmark_tid      tid,             -- a hint: where that revision was written. A restore or VACUUM FULL moves it
    chain_length      bigint NOT NULL,
    last_write_at     timestamptz,
    last_moved_at     timestamptz,
    held_since        timestamptz      -- when the transaction that wrote this version took the key
) WITH (fillfactor = 70);
COMMENT ON TABLE ckpt.key_data IS 'private: the fence, cursor and counters of each key';

-- Apart from key_data, so that a renewal does not wait for an open write. A renewal that finds the key's row in
-- use by another transaction adds a second one, and the next renewal removes it.
CREATE TABLE ckpt.lease_data (
    key        text COLLATE "C" NOT NULL,
    slot       bigint NOT NULL,
    token      numeric NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (key, slot)
) WITH (fillfactor = 70);
COMMENT ON TABLE ckpt.lease_data IS 'private: when each lease expires';

CREATE SEQUENCE ckpt.lease_serial MAXVALUE 281474976710655;
COMMENT ON SEQUENCE ckpt.lease_serial IS 'private: the low 48 bits of every lease token';

CREATE SEQUENCE ckpt.lease_lead;
COMMENT ON SEQUENCE ckpt.lease_lead IS 'private: how far leases_revoke has put the serials ahead of the clock';

-- A recovery resets what is unlogged, a dump leaves these two out, and a clone has another OID.
CREATE UNLOGGED SEQUENCE ckpt.lease_floor;
COMMENT ON SEQUENCE ckpt.lease_floor IS 'private: the first serial since the last recovery or restore';

CREATE UNLOGGED SEQUENCE ckpt.lease_home;
COMMENT ON SEQUENCE ckpt.lease_home IS 'private: the OID of the database that lease_floor was set in';

REVOKE ALL ON SEQUENCE ckpt.lease_floor, ckpt.lease_home FROM PUBLIC;

-- For the views. It is not in C, so that a connection with the library of 0.2.0 can still read them.
CREATE FUNCTION ckpt.least_live_serial() RETURNS bigint
    LANGUAGE sql STABLE SECURITY DEFINER
RETURN CASE WHEN pg_is_in_recovery() THEN 0
            WHEN pg_sequence_last_value('ckpt.lease_home') = (SELECT oid::bigint FROM pg_database WHERE datname = current_database())
            THEN pg_sequence_last_value('ckpt.lease_floor') END;
COMMENT ON FUNCTION ckpt.least_live_serial() IS 'private: below this serial a lease has ended; NULL if all have';

CREATE FUNCTION ckpt.lease_acquire(key text, holder text, ttl interval, force boolean DEFAULT false,
                                   timeout interval DEFAULT NULL) RETURNS numeric
    AS 'MODULE_PATHNAME', 'ckpt_lease_acquire' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.lease_acquire IS 'takes a key over and returns the new token; NULL while another lease is live';

CREATE FUNCTION ckpt.lease_renew(key text, fencing_token numeric, ttl interval) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'ckpt_lease_renew' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.lease_renew IS 'extends a lease and returns its new expiry; never waits for a write';

CREATE FUNCTION ckpt.lease_release(key text, fencing_token numeric) RETURNS boolean
    AS 'MODULE_PATHNAME', 'ckpt_lease_release' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.lease_release IS 'ends a lease; false if the token holds none';

CREATE FUNCTION ckpt.fence_check(key text, fencing_token numeric) RETURNS void
    AS 'MODULE_PATHNAME', 'ckpt_fence_check' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.fence_check IS 'raises KP001 for a stale token, else guards the rest of the transaction';

CREATE PROCEDURE ckpt.fence_reset(key text, fencing_token numeric)
    AS 'MODULE_PATHNAME', 'ckpt_fence_reset' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.fence_reset IS 'admin: ends any lease and sets the fence to an outside token, or to none';

CREATE PROCEDURE ckpt.leases_revoke(skip numeric DEFAULT 1000000000)
    AS 'MODULE_PATHNAME', 'ckpt_leases_revoke' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.leases_revoke IS 'admin: voids every lease and skips tokens ahead';

-- Cursors and batches

CREATE FUNCTION ckpt.namespace_key(namespace jsonb) RETURNS text
    AS 'MODULE_PATHNAME', 'ckpt_namespace_key' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.namespace_key IS 'the catalog key of a commit namespace';

CREATE FUNCTION ckpt.batch_fingerprint(batch jsonb) RETURNS bytea
    AS 'MODULE_PATHNAME', 'ckpt_batch_fingerprint' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION ckpt.batch_fingerprint IS 'the SHA-256 fingerprint of a commit batch';

CREATE FUNCTION ckpt.batch_check_cursor(batch jsonb, observed jsonb) RETURNS text
    AS 'MODULE_PATHNAME', 'ckpt_batch_check_cursor' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 50;
COMMENT ON FUNCTION ckpt.batch_check_cursor IS 'whether a batch may follow the cursor found at the sink: ok, or why not';

CREATE TABLE ckpt.commit_data (
    key            text COLLATE "C" NOT NULL,
    checkpoint_id  numeric NOT NULL,
    predecessor_id numeric NOT NULL,
    fingerprint    bytea NOT NULL,
    entry_count    integer NOT NULL,
    payload_bytes  bigint NOT NULL,
    committed_at   timestamptz NOT NULL,
    PRIMARY KEY (key, checkpoint_id)
);
COMMENT ON TABLE ckpt.commit_data IS 'private: the recorded batches';

-- A row has as many entries of one checkpoint as fit in a page, or one large one. An index entry for each small
-- entry would be half the cost of a commit.
CREATE TABLE ckpt.entry_data (
    key               text COLLATE "C" NOT NULL,
    checkpoint_id     numeric NOT NULL,
    first_participant numeric NOT NULL,
    participant_ids   numeric[] NOT NULL,
    payloads          bytea[] NOT NULL,
    PRIMARY KEY (key, checkpoint_id, first_participant)
) WITH (toast_tuple_target = 8160);
-- Compressing a large batch would hold its key many times longer than writing it does.
ALTER TABLE ckpt.entry_data ALTER payloads SET STORAGE EXTERNAL;
COMMENT ON TABLE ckpt.entry_data IS 'private: the entries of the recorded batches';

CREATE TABLE ckpt.abort_data (
    key           text COLLATE "C" NOT NULL,
    checkpoint_id numeric NOT NULL,
    digest        bytea NOT NULL,
    entry_count   integer NOT NULL,
    aborted_at    timestamptz NOT NULL,
    PRIMARY KEY (key, checkpoint_id)
);
COMMENT ON TABLE ckpt.abort_data IS 'private: the checkpoints that will never commit';

CREATE TABLE ckpt.forgotten_data (
    key        text COLLATE "C" NOT NULL,
    through_id numeric NOT NULL,
    above_id   numeric NOT NULL,
    PRIMARY KEY (key, through_id, above_id)
);
COMMENT ON TABLE ckpt.forgotten_data IS 'private: the ranges of checkpoints whose record a rewind or a drop removed';

CREATE FUNCTION ckpt.cursor_get(key text) RETURNS TABLE (checkpoint_id numeric, fencing_token numeric)
    AS 'MODULE_PATHNAME', 'ckpt_cursor_get' LANGUAGE c VOLATILE ROWS 1;
COMMENT ON FUNCTION ckpt.cursor_get IS 'the cursor of a key in the statement''s snapshot, or no row';

CREATE FUNCTION ckpt.cursor_advance(key text, expected numeric, checkpoint_id numeric, fencing_token numeric,
                                    digest bytea DEFAULT NULL, timeout interval DEFAULT NULL) RETURNS void
    AS 'MODULE_PATHNAME', 'ckpt_cursor_advance' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.cursor_advance IS 'moves a cursor forwards from the expected position, or raises';

CREATE PROCEDURE ckpt.cursor_rewind(key text, checkpoint_id numeric, fencing_token numeric DEFAULT NULL)
    AS 'MODULE_PATHNAME', 'ckpt_cursor_rewind' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.cursor_rewind IS 'admin: moves a cursor back and forgets the commits above it';

CREATE FUNCTION ckpt.batch_commit(batch jsonb, allow_replay boolean DEFAULT true, timeout interval DEFAULT NULL)
    RETURNS TABLE (checkpoint_id numeric, participant_id numeric, payload bytea)
    AS 'MODULE_PATHNAME', 'ckpt_batch_commit' LANGUAGE c VOLATILE ROWS 16;
COMMENT ON FUNCTION ckpt.batch_commit IS 'commits a batch and returns the entries that this call committed';

CREATE FUNCTION ckpt.batch_abort(batch jsonb, timeout interval DEFAULT NULL)
    RETURNS TABLE (participant_id numeric, prepared boolean, payload bytea, artifact_intent bytea)
    AS 'MODULE_PATHNAME', 'ckpt_batch_abort' LANGUAGE c VOLATILE ROWS 16;
COMMENT ON FUNCTION ckpt.batch_abort IS 'records that a checkpoint will never commit and returns what to clean up';

CREATE FUNCTION ckpt.commit_outcome(key text, checkpoint_id numeric, timeout interval DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'ckpt_commit_outcome' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.commit_outcome IS 'did it land: committed, aborted, skipped, absent or unknown';

CREATE VIEW ckpt.cursors WITH (security_barrier) AS
    SELECT key, cursor_id AS checkpoint_id, namespace, cursor_updated_at AS updated_at
    FROM ckpt.key_data
    WHERE cursor_id IS NOT NULL AND ckpt.has_access(key, 'read');
COMMENT ON VIEW ckpt.cursors IS 'the position of each key that has a cursor';

CREATE VIEW ckpt.commits WITH (security_barrier) AS
    SELECT key, checkpoint_id, predecessor_id, fingerprint, entry_count, payload_bytes, committed_at
    FROM ckpt.commit_data
    WHERE ckpt.has_access(key, 'read');
COMMENT ON VIEW ckpt.commits IS 'the recorded batches; each covers (predecessor_id, checkpoint_id]';

CREATE VIEW ckpt.commit_entries WITH (security_barrier) AS
    SELECT e.key, e.checkpoint_id, p.participant_id, e.payloads[p.place] AS payload
    FROM ckpt.entry_data AS e, unnest(e.participant_ids) WITH ORDINALITY AS p (participant_id, place)
    WHERE ckpt.has_access(e.key, 'read');
COMMENT ON VIEW ckpt.commit_entries IS 'the entries of the recorded batches';

CREATE VIEW ckpt.aborts WITH (security_barrier) AS
    SELECT key, checkpoint_id, entry_count, aborted_at
    FROM ckpt.abort_data
    WHERE ckpt.has_access(key, 'read');
COMMENT ON VIEW ckpt.aborts IS 'the checkpoints that will never commit';

GRANT SELECT ON ckpt.cursors, ckpt.commits, ckpt.commit_entries, ckpt.aborts TO PUBLIC;

CREATE TABLE ckpt.source_data (
    key    text COLLATE "C" PRIMARY KEY,
    source text NOT NULL
);
COMMENT ON TABLE ckpt.source_data IS 'private: what each key''s positions are positions in';

CREATE FUNCTION ckpt.source_check(key text, source text, fencing_token numeric DEFAULT NULL) RETURNS void
    AS 'MODULE_PATHNAME', 'ckpt_source_check' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.source_check(text, text, numeric)
    IS 'records what a key''s positions are positions in, and raises KP007 for another source';

CREATE FUNCTION ckpt.cursor_advance_batch(keys text[], expected numeric[], checkpoint_ids numeric[],
                                          fencing_tokens numeric[], timeout interval DEFAULT NULL) RETURNS void
    AS 'MODULE_PATHNAME', 'ckpt_cursor_advance_batch' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.cursor_advance_batch(text[], numeric[], numeric[], numeric[], interval)
    IS 'moves many cursors forwards, all or none';

CREATE FUNCTION ckpt.commit_range(key text, from_id numeric, to_id numeric)
    RETURNS TABLE (key text, checkpoint_id numeric, participant_id numeric, payload bytea)
    AS 'MODULE_PATHNAME', 'ckpt_commit_range' LANGUAGE c VOLATILE ROWS 100;
COMMENT ON FUNCTION ckpt.commit_range(text, numeric, numeric)
    IS 'the committed entries from one checkpoint to another, both included, in order';

-- Bookmarks

CREATE FUNCTION ckpt.bookmark_wrap(owner text, schema_version bigint, data jsonb, legacy boolean DEFAULT false)
    RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_bookmark_wrap' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.bookmark_wrap IS 'puts a bookmark in an envelope that names its owner and version';

CREATE FUNCTION ckpt.bookmark_parse(stored jsonb)
    RETURNS TABLE (format bigint, owner text, schema_version bigint, data jsonb)
    AS 'MODULE_PATHNAME', 'ckpt_bookmark_parse' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 1;
COMMENT ON FUNCTION ckpt.bookmark_parse IS 'opens an envelope; any other value is its own data';

CREATE FUNCTION ckpt.bookmark_compat(stored jsonb, owner text, schema_version bigint) RETURNS text
    AS 'MODULE_PATHNAME', 'ckpt_bookmark_compat' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.bookmark_compat IS 'current, migrate, newer_schema, other_owner or newer_format';

CREATE FUNCTION ckpt.exactly_once_wrap(bookmark jsonb, seq numeric) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_exactly_once_wrap' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.exactly_once_wrap IS 'pairs a bookmark, or none, with a sequence number';

CREATE FUNCTION ckpt.exactly_once_unwrap(data jsonb) RETURNS TABLE (bookmark jsonb, seq numeric)
    AS 'MODULE_PATHNAME', 'ckpt_exactly_once_unwrap' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 1;
COMMENT ON FUNCTION ckpt.exactly_once_unwrap IS 'the bookmark and sequence number in an exactly-once wrapper';

CREATE FUNCTION ckpt.guard_bookmark() RETURNS trigger
    AS 'MODULE_PATHNAME', 'ckpt_guard_bookmark' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.guard_bookmark IS 'row trigger (column): refuses another owner, or an older format or version';

-- Every kept revision; key_data names the current one. format, owner and schema_version are columns because
-- the value of a legacy write does not carry them.
CREATE TABLE ckpt.bookmark_data (
    key            text COLLATE "C" NOT NULL,
    revision       bigint NOT NULL,
    format         bigint NOT NULL,
    owner          text,
    schema_version bigint NOT NULL,
    enveloped      boolean NOT NULL,
    stored         jsonb,            -- NULL for a delete
    written_by     text NOT NULL,
    written_at     timestamptz NOT NULL,
    PRIMARY KEY (key, revision)
);
COMMENT ON TABLE ckpt.bookmark_data IS 'private: every kept revision of every bookmark';

-- A step is kept by name, because a regprocedure column blocks pg_upgrade. The pinned columns stop
-- another role's function from taking over that name.
CREATE TABLE ckpt.migration_data (
    owner        text COLLATE "C" NOT NULL,
    from_version bigint NOT NULL,
    step_schema  text NOT NULL,
    step_name    text NOT NULL,
    pinned_oid   oid,
    pinned_owner text,
    pinned_role  oid,
    PRIMARY KEY (owner, from_version)
);
COMMENT ON TABLE ckpt.migration_data IS 'private: the registered migration steps';

CREATE FUNCTION ckpt.pin_restored_step() RETURNS trigger
    AS 'MODULE_PATHNAME', 'ckpt_pin_restored_step' LANGUAGE c;
COMMENT ON FUNCTION ckpt.pin_restored_step IS 'private: holds a restored step to the rules of migration_register';
REVOKE ALL ON FUNCTION ckpt.pin_restored_step FROM PUBLIC;

CREATE TRIGGER pin_restored_step BEFORE INSERT ON ckpt.migration_data
    FOR EACH ROW EXECUTE FUNCTION ckpt.pin_restored_step();

CREATE PROCEDURE ckpt.migration_register(owner text, from_version bigint, step regprocedure)
    AS 'MODULE_PATHNAME', 'ckpt_migration_register' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.migration_register IS 'admin: registers the function that takes a bookmark one version up';

CREATE FUNCTION ckpt.migration_fault(owner text, from_version bigint) RETURNS text
    AS 'MODULE_PATHNAME', 'ckpt_migration_fault' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.migration_fault IS 'private: why a registered step cannot run, or NULL';
REVOKE ALL ON FUNCTION ckpt.migration_fault FROM PUBLIC;

CREATE FUNCTION ckpt.bookmark_resolve(stored jsonb, owner text, schema_version bigint)
    RETURNS TABLE (data jsonb, migrated_from bigint, legacy boolean)
    AS 'MODULE_PATHNAME', 'ckpt_bookmark_resolve' LANGUAGE c STABLE ROWS 1;
COMMENT ON FUNCTION ckpt.bookmark_resolve IS 'a stored value in the reader''s version, by the registered steps';

CREATE FUNCTION ckpt.bookmark_get(key text, owner text, schema_version bigint)
    RETURNS TABLE (data jsonb, revision bigint, migrated_from bigint, legacy boolean)
    AS 'MODULE_PATHNAME', 'ckpt_bookmark_get' LANGUAGE c VOLATILE ROWS 1;
COMMENT ON FUNCTION ckpt.bookmark_get IS 'the bookmark of a key in the reader''s version, or no row; never writes';

CREATE FUNCTION ckpt.bookmark_list(prefix text DEFAULT '') RETURNS SETOF text
    AS 'MODULE_PATHNAME', 'ckpt_bookmark_list' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.bookmark_list IS 'the readable keys with a prefix that have a bookmark, in byte order';

CREATE FUNCTION ckpt.bookmark_plan(owner text, schema_version bigint, prefix text DEFAULT '')
    RETURNS TABLE (key text, verdict text, data jsonb, error text)
    AS 'MODULE_PATHNAME', 'ckpt_bookmark_plan' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.bookmark_plan IS 'a dry run of an upgrade over an owner''s and ownerless bookmarks';

CREATE PROCEDURE ckpt.bookmark_put(key text, owner text, schema_version bigint, data jsonb,
                                   fencing_token numeric DEFAULT NULL, expected_revision bigint DEFAULT -1,
                                   legacy boolean DEFAULT false)
    AS 'MODULE_PATHNAME', 'ckpt_bookmark_put' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.bookmark_put IS 'stores a bookmark, unless a newer release or another owner wrote the last';

CREATE FUNCTION ckpt.bookmark_put_returning(key text, owner text, schema_version bigint, data jsonb,
                                            fencing_token numeric DEFAULT NULL,
                                            expected_revision bigint DEFAULT -1, legacy boolean DEFAULT false)
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'ckpt_bookmark_put_returning' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.bookmark_put_returning IS 'bookmark_put as a function; returns the new revision';

CREATE FUNCTION ckpt.bookmark_compare_and_put(key text, expected jsonb, owner text, schema_version bigint,
                                              data jsonb, fencing_token numeric DEFAULT NULL) RETURNS boolean
    AS 'MODULE_PATHNAME', 'ckpt_bookmark_compare_and_put' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.bookmark_compare_and_put IS 'stores a bookmark if the stored value is the expected one';

CREATE PROCEDURE ckpt.bookmark_put_batch(entries jsonb)
    AS 'MODULE_PATHNAME', 'ckpt_bookmark_put_batch' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.bookmark_put_batch IS 'stores many bookmarks, all or none';

CREATE PROCEDURE ckpt.bookmark_delete(key text, fencing_token numeric DEFAULT NULL,
                                      expected_revision bigint DEFAULT -1)
    AS 'MODULE_PATHNAME', 'ckpt_bookmark_delete' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.bookmark_delete IS 'removes a bookmark; its history stays';

CREATE PROCEDURE ckpt.bookmark_rewind(key text, revision bigint, fencing_token numeric DEFAULT NULL)
    AS 'MODULE_PATHNAME', 'ckpt_bookmark_rewind' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.bookmark_rewind IS 'admin: writes a kept revision again as the newest';

-- With a plain join the planner may read every revision of a key to find the current one. OFFSET makes it look
-- up each key's revision by itself.
CREATE VIEW ckpt.bookmarks WITH (security_barrier) AS
    SELECT k.key, b.owner, b.schema_version,
           CASE WHEN b.enveloped THEN b.stored -> 'data' ELSE b.stored END AS data,
           b.stored, b.revision, b.written_at AS updated_at
    FROM ckpt.key_data AS k
    CROSS JOIN LATERAL (SELECT owner, schema_version, enveloped, stored, revision, written_at
                        FROM ckpt.bookmark_data WHERE key = k.key AND revision = k.bookmark_revision OFFSET 0) AS b
    WHERE k.has_bookmark AND ckpt.has_access(k.key, 'read');
COMMENT ON VIEW ckpt.bookmarks IS 'the current bookmark of each key, as it was written';

CREATE VIEW ckpt.bookmark_history WITH (security_barrier) AS
    SELECT key, owner, CASE WHEN stored IS NOT NULL THEN schema_version END AS schema_version,
           CASE WHEN enveloped THEN stored -> 'data' ELSE stored END AS data,
           stored, revision, written_at AS updated_at, stored IS NULL AS deleted, written_by
    FROM ckpt.bookmark_data
    WHERE ckpt.has_access(key, 'read');
COMMENT ON VIEW ckpt.bookmark_history IS 'every kept revision of each bookmark, with who wrote it and when';

CREATE VIEW ckpt.migrations WITH (security_barrier) AS
    SELECT owner, from_version, format('%I.%I(jsonb)', step_schema, step_name) AS step
    FROM ckpt.migration_data
    WHERE ckpt.has_access('', 'admin');
COMMENT ON VIEW ckpt.migrations IS 'the registered migration steps, for an admin of all keys';

GRANT SELECT ON ckpt.bookmarks, ckpt.bookmark_history, ckpt.migrations TO PUBLIC;

CREATE FUNCTION ckpt.watermark_get(key text) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_watermark_get' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.watermark_get(text) IS 'the watermark of a key in the statement''s snapshot, or NULL';

CREATE FUNCTION ckpt.watermark_advance(key text, expected jsonb, watermark jsonb, fencing_token numeric,
                                       timeout interval DEFAULT NULL) RETURNS void
    AS 'MODULE_PATHNAME', 'ckpt_watermark_advance' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.watermark_advance(text, jsonb, jsonb, numeric, interval)
    IS 'moves a watermark forwards from the expected one, or raises';

-- Items: work that comes in no order

CREATE TABLE ckpt.item_data (
    key        text COLLATE "C" NOT NULL,
    handle     text COLLATE "C" NOT NULL, -- the item; for one too long to index, a tab and its hash
    long_item  text COLLATE "C",          -- and then the item is here
    digest     bytea,
    claimed_at timestamptz NOT NULL,
    expires_at timestamptz,
    PRIMARY KEY (key, handle)
);
CREATE INDEX item_data_expiry ON ckpt.item_data (expires_at) WHERE expires_at IS NOT NULL;
COMMENT ON TABLE ckpt.item_data IS 'private: the claimed items';

CREATE FUNCTION ckpt.item_claim(key text, item text, digest bytea DEFAULT NULL, ttl interval DEFAULT NULL,
                                fencing_token numeric DEFAULT NULL, timeout interval DEFAULT NULL) RETURNS boolean
    AS 'MODULE_PATHNAME', 'ckpt_item_claim' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.item_claim(text, text, bytea, interval, numeric, interval)
    IS 'true if this call recorded the item, false if it is recorded already';

-- In two parts, so that a condition on item reaches the index.
CREATE VIEW ckpt.items WITH (security_barrier) AS
    SELECT key, item, digest, claimed_at, expires_at
    FROM (SELECT key, handle AS item, digest, claimed_at, expires_at FROM ckpt.item_data WHERE handle >= ' '
          UNION ALL
          SELECT key, long_item, digest, claimed_at, expires_at FROM ckpt.item_data WHERE handle < ' ') AS both_lengths
    WHERE ckpt.has_access(key, 'read'::text);
COMMENT ON VIEW ckpt.items IS 'the claimed items, with those that have expired and are not yet pruned';
GRANT SELECT ON ckpt.items TO PUBLIC;

-- Ingest: raw JSON records into a table, with the bad ones set aside

CREATE TABLE ckpt.reject_data (
    key         text COLLATE "C" NOT NULL, -- or a prefix
    reject_id   bigint NOT NULL,
    handle      text COLLATE "C",          -- the origin; for one too long to index, a tab and its hash
    long_origin text COLLATE "C",          -- and then the origin is here
    digest      bytea NOT NULL,            -- of the record; empty for NULL
    sqlstate    text NOT NULL,
    message     text NOT NULL,
    record      bytea,
    rejected_at timestamptz NOT NULL,
    PRIMARY KEY (key, reject_id)
);
CREATE INDEX reject_data_origin ON ckpt.reject_data (key, handle, digest);
COMMENT ON TABLE ckpt.reject_data IS 'private: the records that were set aside';

CREATE FUNCTION ckpt.ingest(key text, target regclass, records bytea[], origins text[] DEFAULT NULL,
                            doc_column text DEFAULT NULL, on_conflict text DEFAULT 'reject',
                            extra_fields text DEFAULT 'reject', max_rejects bigint DEFAULT 0)
    RETURNS TABLE (loaded bigint, rejected bigint)
    AS 'MODULE_PATHNAME', 'ckpt_ingest' LANGUAGE c VOLATILE ROWS 1;
COMMENT ON FUNCTION ckpt.ingest(text, regclass, bytea[], text[], text, text, text, bigint)
    IS 'loads JSON records into a table, and sets up to max_rejects bad ones aside';

CREATE FUNCTION ckpt.ingest_lines(key text, target regclass, lines bytea, origin text DEFAULT NULL,
                                  first_line bigint DEFAULT 1, doc_column text DEFAULT NULL,
                                  on_conflict text DEFAULT 'reject', extra_fields text DEFAULT 'reject',
                                  max_rejects bigint DEFAULT 0)
    RETURNS TABLE (loaded bigint, rejected bigint)
    AS 'MODULE_PATHNAME', 'ckpt_ingest_lines' LANGUAGE c VOLATILE ROWS 1;
COMMENT ON FUNCTION ckpt.ingest_lines(text, regclass, bytea, text, bigint, text, text, text, bigint)
    IS 'ingest for JSON Lines';

CREATE FUNCTION ckpt.reject_put(key text, origin text, record bytea, sqlstate text, message text) RETURNS void
    AS 'MODULE_PATHNAME', 'ckpt_reject_put' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.reject_put(text, text, bytea, text, text)
    IS 'sets a record aside, for a worker that does its own writes';

CREATE FUNCTION ckpt.reject_remove(key text, reject_ids bigint[]) RETURNS bigint
    AS 'MODULE_PATHNAME', 'ckpt_reject_remove' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.reject_remove(text, bigint[]) IS 'admin: removes all of these rejects or none, and says how many';

CREATE VIEW ckpt.rejects WITH (security_barrier) AS
    SELECT key, reject_id, coalesce(long_origin, handle) AS origin, sqlstate,
           CASE WHEN ckpt.has_access(key, 'write'::text) THEN message END AS message,
           CASE WHEN ckpt.has_access(key, 'write'::text) THEN record END AS record,
           rejected_at
    FROM ckpt.reject_data
    WHERE ckpt.has_access(key, 'read'::text);
COMMENT ON VIEW ckpt.rejects IS 'the records that were set aside, and why';
GRANT SELECT ON ckpt.rejects TO PUBLIC;

-- Chains

CREATE FUNCTION ckpt.chain_record_decode(metadata bytea) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_chain_record_decode' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.chain_record_decode IS 'a segment''s metadata bytes as a normalised chain record';

CREATE FUNCTION ckpt.chain_record_encode(record jsonb) RETURNS bytea
    AS 'MODULE_PATHNAME', 'ckpt_chain_record_encode' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.chain_record_encode IS 'a chain record as the bytes that its producer writes';

CREATE FUNCTION ckpt.chain_request(stamp jsonb) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_chain_request' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.chain_request IS 'the request record for a stamp';

CREATE FUNCTION ckpt.chain_receipt(record jsonb, head bytea, manifest_version_id text DEFAULT NULL) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_chain_receipt' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.chain_receipt IS 'a record completed with its head';

CREATE FUNCTION ckpt.chain_record_next(record jsonb) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_chain_record_next' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.chain_record_next IS 'the stamp that follows a receipt, or NULL';

CREATE FUNCTION ckpt.chain_tip_step(tip internal, start_offset bigint, state text, metadata bytea) RETURNS internal
    AS 'MODULE_PATHNAME', 'ckpt_chain_tip_step' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.chain_tip_step IS 'private: the transition function of chain_tip';

CREATE FUNCTION ckpt.chain_tip_final(tip internal) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_chain_tip_final' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.chain_tip_final IS 'private: the final function of chain_tip';

CREATE AGGREGATE ckpt.chain_tip(start_offset bigint, state text, metadata bytea) (
    SFUNC = ckpt.chain_tip_step, STYPE = internal, SSPACE = 256, FINALFUNC = ckpt.chain_tip_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE ckpt.chain_tip(bigint, text, bytea) IS 'where the chain of a partition''s segments ends';

CREATE FUNCTION ckpt.chain_next_stamp(tip jsonb, new_epoch uuid) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_chain_next_stamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.chain_next_stamp IS 'the place of the next manifest after a tip, or NULL';

CREATE FUNCTION ckpt.chain_head(prev_head bytea, seq numeric, body bytea) RETURNS bytea
    AS 'MODULE_PATHNAME', 'ckpt_chain_head' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.chain_head IS 'SHA-256 of the previous head, the sequence number and the body';

CREATE TABLE ckpt.chain_data (
    key         text COLLATE "C" NOT NULL,
    seq         numeric NOT NULL,
    epoch_id    uuid NOT NULL,
    prev_head   bytea NOT NULL,
    head        bytea NOT NULL,
    body        bytea NOT NULL,
    appended_at timestamptz NOT NULL,
    PRIMARY KEY (key, seq)
);
CREATE INDEX chain_data_link ON ckpt.chain_data (key, prev_head);
COMMENT ON TABLE ckpt.chain_data IS 'private: the entries of every chain';

CREATE FUNCTION ckpt.chain_append(key text, manifest jsonb, kind text DEFAULT NULL,
                                  fencing_token numeric DEFAULT NULL, expected_head bytea DEFAULT NULL)
    RETURNS TABLE (epoch_id uuid, seq numeric, prev_head bytea, head bytea)
    AS 'MODULE_PATHNAME', 'ckpt_chain_append' LANGUAGE c VOLATILE ROWS 1;
COMMENT ON FUNCTION ckpt.chain_append IS 'adds a manifest to the hash chain of a key';

CREATE FUNCTION ckpt.chain_verify(key text, expected_head bytea DEFAULT NULL)
    RETURNS TABLE (seq numeric, code text, message text)
    AS 'MODULE_PATHNAME', 'ckpt_chain_verify' LANGUAGE c VOLATILE ROWS 1;
COMMENT ON FUNCTION ckpt.chain_verify IS 'recomputes a chain; no rows when it is intact';

CREATE FUNCTION ckpt.chain_seal(key text, secret text) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_chain_seal' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.chain_seal IS 'the current head of a chain with an HMAC, to keep outside the database';

CREATE FUNCTION ckpt.chain_verify_seal(seal jsonb, secret text) RETURNS TABLE (seq numeric, code text, message text)
    AS 'MODULE_PATHNAME', 'ckpt_chain_verify_seal' LANGUAGE c VOLATILE ROWS 1;
COMMENT ON FUNCTION ckpt.chain_verify_seal IS 'checks a seal, then the chain against the sealed head';

-- A security barrier computes its columns before the query's own filter and LIMIT. Parsing bodies above the
-- barrier spares that work for the rows that are not wanted.
CREATE VIEW ckpt.readable_chain_data WITH (security_barrier) AS
    SELECT key, epoch_id, seq, prev_head, head, body, appended_at
    FROM ckpt.chain_data
    WHERE ckpt.has_access(key, 'read');
COMMENT ON VIEW ckpt.readable_chain_data IS 'private: the access check under chain_entries';

CREATE VIEW ckpt.chain_entries AS
    SELECT key, epoch_id, seq, prev_head, head, body, convert_from(body, 'UTF8')::jsonb AS manifest, appended_at
    FROM ckpt.readable_chain_data;
COMMENT ON VIEW ckpt.chain_entries IS 'the entries of each chain, with the bytes that were hashed';
GRANT SELECT ON ckpt.chain_entries TO PUBLIC;

-- A view's security barrier keeps conditions on numeric columns from its index. These two take their place.
CREATE FUNCTION ckpt.chain_last(key text)
    RETURNS TABLE (key text, epoch_id uuid, seq numeric, prev_head bytea, head bytea, body bytea, manifest jsonb,
                   appended_at timestamptz)
    AS 'MODULE_PATHNAME', 'ckpt_chain_last' LANGUAGE c VOLATILE ROWS 1;
COMMENT ON FUNCTION ckpt.chain_last(text) IS 'the newest entry of a chain, or no row';

CREATE FUNCTION ckpt.chain_range(key text, from_seq numeric, to_seq numeric)
    RETURNS TABLE (key text, epoch_id uuid, seq numeric, prev_head bytea, head bytea, body bytea, manifest jsonb,
                   appended_at timestamptz)
    AS 'MODULE_PATHNAME', 'ckpt_chain_range' LANGUAGE c VOLATILE ROWS 100;
COMMENT ON FUNCTION ckpt.chain_range(text, numeric, numeric)
    IS 'the entries of a chain from one seq to another, both included, in order';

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

-- Cuts

CREATE FUNCTION ckpt.cut_decode(record_key bytea, record_value bytea) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_cut_decode' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 50;
COMMENT ON FUNCTION ckpt.cut_decode IS 'the cut in a barrier record, or NULL where it holds none';

CREATE FUNCTION ckpt.cut_key_decode(record_key bytea) RETURNS TABLE (kind smallint, group_name text, epoch bigint)
    AS 'MODULE_PATHNAME', 'ckpt_cut_key_decode' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 1;
COMMENT ON FUNCTION ckpt.cut_key_decode IS 'the fields of a barrier record''s key';

CREATE FUNCTION ckpt.cut_encode(cut jsonb) RETURNS TABLE (record_key bytea, record_value bytea)
    AS 'MODULE_PATHNAME', 'ckpt_cut_encode' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 50 ROWS 1;
COMMENT ON FUNCTION ckpt.cut_encode IS 'a cut as the record that a broker writes';

CREATE FUNCTION ckpt.cut_offset(cut jsonb, topic text, partition_id integer) RETURNS bigint
    AS 'MODULE_PATHNAME', 'ckpt_cut_offset' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.cut_offset IS 'the offset of a partition in a cut, or NULL';

CREATE FUNCTION ckpt.cut_reached(cut jsonb, topic text, partition_id integer, next_offset bigint) RETURNS boolean
    AS 'MODULE_PATHNAME', 'ckpt_cut_reached' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION ckpt.cut_reached IS 'whether a partition that reads next_offset next has reached a cut';

CREATE FUNCTION ckpt.cut_partitions(cut jsonb) RETURNS TABLE (topic text, partition_id integer, cut_offset bigint)
    AS 'MODULE_PATHNAME', 'ckpt_cut_partitions' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 50 ROWS 100;
COMMENT ON FUNCTION ckpt.cut_partitions IS 'the offsets of a cut, by topic and partition';

CREATE FUNCTION ckpt.cut_lag(cut jsonb, positions jsonb)
    RETURNS TABLE (topic text, partition_id integer, cut_offset bigint, next_offset bigint, remaining numeric)
    AS 'MODULE_PATHNAME', 'ckpt_cut_lag' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 50 ROWS 100;
COMMENT ON FUNCTION ckpt.cut_lag IS 'how far each partition is behind a cut';

-- A group's name can be longer than an index entry, so its SHA-256 stands in for it.
CREATE TABLE ckpt.cut_data (
    key          text COLLATE "C" NOT NULL,
    group_hash   bytea NOT NULL,
    epoch        bigint NOT NULL,
    complete     boolean NOT NULL,
    group_name   text COLLATE "C" NOT NULL,
    triggered_at timestamptz,
    completed_at timestamptz,
    stored_at    timestamptz NOT NULL,
    cut          jsonb NOT NULL,
    PRIMARY KEY (key, group_hash, epoch)
);
CREATE INDEX cut_data_latest ON ckpt.cut_data (key, group_hash, complete, epoch);
-- The view cuts shows a group's name, and the other indexes have only its hash.
CREATE INDEX cut_data_epoch ON ckpt.cut_data (key, epoch);
COMMENT ON TABLE ckpt.cut_data IS 'private: the stored cuts';

CREATE FUNCTION ckpt.cut_ingest(key text, record_key bytea, record_value bytea) RETURNS text
    AS 'MODULE_PATHNAME', 'ckpt_cut_ingest' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.cut_ingest IS 'applies one barrier record: stored, replayed, deleted or skipped';

CREATE FUNCTION ckpt.cut_put(key text, cut jsonb) RETURNS text
    AS 'MODULE_PATHNAME', 'ckpt_cut_put' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.cut_put IS 'stores a cut given as jsonb: stored or replayed';

CREATE FUNCTION ckpt.cut_latest(key text, group_name text) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_cut_latest' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.cut_latest IS 'the complete cut of a group with the greatest epoch, or NULL';

CREATE VIEW ckpt.cuts WITH (security_barrier) AS
    SELECT key, group_name, epoch, complete, triggered_at, completed_at, cut
    FROM ckpt.cut_data
    WHERE ckpt.has_access(key, 'read');
COMMENT ON VIEW ckpt.cuts IS 'the stored cuts, complete and partial';
GRANT SELECT ON ckpt.cuts TO PUBLIC;

-- Manifests

-- A row stays until its key is dropped, so that a retired id is never used again.
CREATE TABLE ckpt.manifest_data (
    key         text COLLATE "C" NOT NULL,
    handle      text COLLATE "C" NOT NULL, -- the id; for one too long to index, a tab and its hash
    seq         bigint NOT NULL,
    parent_seq  bigint,                    -- NULL again once this one is retired
    standing    text COLLATE "C" NOT NULL, -- proven (sound and verified), sound (and not verified), unsound or retired
    stored_at   timestamptz NOT NULL,
    long_id     text COLLATE "C",          -- where the handle is a hash
    parent_id   text COLLATE "C",
    kind        text,
    fingerprint bytea NOT NULL,
    holds_token boolean NOT NULL,
    ok          boolean,                   -- these three are of the report that counts
    tested_at   timestamptz,
    detail      text,
    retired_at  timestamptz,
    other_time  timestamptz,               -- when it was taken, unless that is stored_at, as for all rows of older dumps
    taken_at    timestamptz GENERATED ALWAYS AS (coalesce(other_time, stored_at)) STORED,
    tags        jsonb,
    files_key   text COLLATE "C",          -- NULL if none was given
    file_list   bigint,                    -- in file_list_data; NULL if it does not name its files
    PRIMARY KEY (key, handle)
);
CREATE INDEX manifest_data_seq ON ckpt.manifest_data (key, seq);
CREATE INDEX manifest_data_standing ON ckpt.manifest_data (key, standing, seq);
CREATE INDEX manifest_data_taken ON ckpt.manifest_data (key, standing, taken_at, seq);
CREATE INDEX manifest_data_children ON ckpt.manifest_data (parent_seq, key) WHERE parent_seq IS NOT NULL;
COMMENT ON TABLE ckpt.manifest_data IS 'private: every manifest that was stored, its parent and its test restore';

-- Documents are apart, so that a report does not copy one, and so that prune only ever deletes rows.
CREATE TABLE ckpt.manifest_doc_data (
    key        text COLLATE "C" NOT NULL,
    seq        bigint NOT NULL,
    retired_at timestamptz, -- as in manifest_data, for prune
    doc        jsonb NOT NULL,
    PRIMARY KEY (key, seq)
);
CREATE INDEX manifest_doc_data_retired ON ckpt.manifest_doc_data (retired_at, seq) WHERE retired_at IS NOT NULL;
COMMENT ON TABLE ckpt.manifest_doc_data IS 'private: the documents of manifests, until prune removes them';

CREATE TABLE ckpt.hold_data (
    key     text COLLATE "C" NOT NULL,
    seq     bigint NOT NULL,
    handle  text COLLATE "C" NOT NULL, -- of the reason
    reason  text NOT NULL,
    held_at timestamptz NOT NULL,
    until   timestamptz NOT NULL,      -- infinity for no end
    PRIMARY KEY (key, seq, handle)
);
COMMENT ON TABLE ckpt.hold_data IS 'private: the holds on manifests that are not retired, also those that have run out';

CREATE FUNCTION ckpt.manifest_put(key text, manifest_id text, doc jsonb, kind text DEFAULT NULL,
                                  fencing_token numeric DEFAULT NULL, parent_id text DEFAULT NULL,
                                  taken_at timestamptz DEFAULT NULL, files text[] DEFAULT NULL,
                                  files_key text DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'ckpt_manifest_put' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.manifest_put(text, text, jsonb, text, numeric, text, timestamptz, text[], text)
    IS 'validates and stores the manifest of a backup or checkpoint: stored or replayed';

CREATE FUNCTION ckpt.manifest_report(key text, manifest_id text, ok boolean, tested_at timestamptz,
                                     detail text DEFAULT NULL) RETURNS void
    AS 'MODULE_PATHNAME', 'ckpt_manifest_report' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.manifest_report(text, text, boolean, timestamptz, text)
    IS 'records the outcome of a test restore; the latest test counts';

CREATE FUNCTION ckpt.manifest_tag(key text, manifest_id text, tags jsonb) RETURNS void
    AS 'MODULE_PATHNAME', 'ckpt_manifest_tag' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.manifest_tag(text, text, jsonb) IS 'merges an object into a manifest''s tags; null removes one';

CREATE FUNCTION ckpt.manifest_latest(key text, verified boolean DEFAULT true)
    RETURNS TABLE (manifest_id text, kind text, doc jsonb)
    AS 'MODULE_PATHNAME', 'ckpt_manifest_latest' LANGUAGE c VOLATILE ROWS 1;
COMMENT ON FUNCTION ckpt.manifest_latest(text, boolean) IS 'the newest sound manifest, verified by default, or no row';

CREATE FUNCTION ckpt.manifest_at(key text, at timestamptz, verified boolean DEFAULT true)
    RETURNS TABLE (manifest_id text, kind text, doc jsonb)
    AS 'MODULE_PATHNAME', 'ckpt_manifest_at' LANGUAGE c VOLATILE ROWS 1;
COMMENT ON FUNCTION ckpt.manifest_at(text, timestamptz, boolean) IS 'as manifest_latest, among those taken by that time';

CREATE FUNCTION ckpt.manifest_lineage(key text, manifest_id text) RETURNS TABLE (manifest_id text, doc jsonb)
    AS 'MODULE_PATHNAME', 'ckpt_manifest_lineage' LANGUAGE c VOLATILE ROWS 10;
COMMENT ON FUNCTION ckpt.manifest_lineage(text, text) IS 'the manifests that a restore of this one needs, base first';

-- With a branch for each form of handle, a condition on manifest_id reaches the primary key. A branch without a WHERE
-- of its own needs no step in the plan. The planner leaves the join out of a query that does not read doc.
CREATE VIEW ckpt.manifests WITH (security_barrier) AS
    SELECT m.key, manifest_id, m.seq, kind, parent_id,
           -- Tokens are small numbers, so a reader could try them all against the fingerprint.
           CASE WHEN NOT holds_token OR ckpt.has_access(m.key, 'write'::text) THEN fingerprint END AS fingerprint,
           CASE WHEN m.retired_at IS NOT NULL THEN 'retired' WHEN NOT ok THEN 'failed'
                WHEN standing = 'unsound' THEN 'unsound' WHEN ok THEN 'verified' ELSE 'stored' END AS state,
           stored_at, tested_at AS reported_at, detail, m.retired_at,
           CASE WHEN holds_token THEN ckpt.redact(d.doc) ELSE d.doc END AS doc,
           taken_at, coalesce(ckpt.redact(tags), '{}') AS tags,
           EXISTS (SELECT FROM ckpt.hold_data WHERE key = m.key AND seq = m.seq AND until > statement_timestamp()) AS held,
           standing IN ('proven', 'sound') AS sound
    FROM (SELECT key, handle AS manifest_id, seq, standing, kind, parent_id, fingerprint, holds_token, ok, stored_at,
                 tested_at, detail, retired_at, taken_at, tags, handle >= ' ' AS fits_branch
          FROM ckpt.manifest_data
          UNION ALL
          SELECT key, long_id, seq, standing, kind, parent_id, fingerprint, holds_token, ok, stored_at,
                 tested_at, detail, retired_at, taken_at, tags, handle < ' '
          FROM ckpt.manifest_data) AS m
    LEFT JOIN ckpt.manifest_doc_data AS d ON d.key = m.key AND d.seq = m.seq
    WHERE fits_branch AND ckpt.has_access(m.key, 'read'::text);
COMMENT ON VIEW ckpt.manifests IS 'the manifests, retired ones too, with any token in their documents redacted';
GRANT SELECT ON ckpt.manifests TO PUBLIC;

-- Which manifests stay, and which go

CREATE PROCEDURE ckpt.manifest_hold(key text, manifest_id text, reason text, until timestamptz DEFAULT NULL)
    AS 'MODULE_PATHNAME', 'ckpt_manifest_hold' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.manifest_hold(text, text, text, timestamptz)
    IS 'keeps a manifest and its ancestors from being retired, for one reason';

CREATE PROCEDURE ckpt.manifest_release(key text, manifest_id text, reason text)
    AS 'MODULE_PATHNAME', 'ckpt_manifest_release' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.manifest_release(text, text, text) IS 'admin: ends the hold that has this reason';

CREATE VIEW ckpt.manifest_holds WITH (security_barrier) AS
    SELECT key, coalesce(long_id, m.handle) AS manifest_id, reason, held_at, nullif(until, 'infinity') AS until
    FROM ckpt.hold_data JOIN ckpt.manifest_data AS m USING (key, seq)
    WHERE until > statement_timestamp() AND ckpt.has_access(key, 'read'::text);
COMMENT ON VIEW ckpt.manifest_holds IS 'the holds that are in force';
GRANT SELECT ON ckpt.manifest_holds TO PUBLIC;

CREATE FUNCTION ckpt.manifest_plan(key text, policy jsonb)
    RETURNS TABLE (manifest_id text, taken_at timestamptz, keep boolean, reasons text[])
    AS 'MODULE_PATHNAME', 'ckpt_manifest_plan' LANGUAGE c VOLATILE ROWS 100;
COMMENT ON FUNCTION ckpt.manifest_plan(text, jsonb) IS 'which manifests a policy keeps, and why, newest first; changes nothing';

CREATE FUNCTION ckpt.manifest_retire(key text, manifest_ids text[], policy jsonb DEFAULT NULL) RETURNS bigint
    AS 'MODULE_PATHNAME', 'ckpt_manifest_retire' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.manifest_retire(text, text[], jsonb)
    IS 'admin: retires all of these manifests or none, and returns how many';

CREATE FUNCTION ckpt.manifest_expire_support(request internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'ckpt_manifest_expire_support' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ckpt.manifest_expire_support(internal) IS 'private: refuses a condition on the result of manifest_expire';

CREATE FUNCTION ckpt.manifest_expire(key text, older_than interval, keep_last bigint DEFAULT 1)
    RETURNS TABLE (manifest_id text, doc jsonb)
    AS 'MODULE_PATHNAME', 'ckpt_manifest_expire' LANGUAGE c VOLATILE ROWS 10 SUPPORT ckpt.manifest_expire_support;
COMMENT ON FUNCTION ckpt.manifest_expire(text, interval, bigint)
    IS 'admin: retires what the rules "within" and "last" do not keep, and returns that, newest first';

-- The files that manifests name. src/state/backup/file_list.h explains how the tables work together.

CREATE TABLE ckpt.file_list_data (
    files_key   text COLLATE "C" NOT NULL,
    list        bigint NOT NULL,
    released_at timestamptz, -- when its manifest was retired, or dropped with its key
    files       text[] NOT NULL,
    PRIMARY KEY (files_key, list)
);
CREATE INDEX file_list_data_released ON ckpt.file_list_data (files_key, released_at);
COMMENT ON TABLE ckpt.file_list_data IS 'private: the files of each manifest, until files_expire has dealt with them';

CREATE TABLE ckpt.file_use_data (
    files_key text COLLATE "C" NOT NULL,
    handle    text COLLATE "C" NOT NULL, -- the name; for one too long to index, a tab and its hash
    list      bigint NOT NULL,
    PRIMARY KEY (files_key, handle, list)
);
COMMENT ON TABLE ckpt.file_use_data IS 'private: the lists that name each file';

-- A row stays for good, because a cleaner that was held up may still delete the file.
CREATE TABLE ckpt.condemned_file_data (
    files_key    text COLLATE "C" NOT NULL,
    handle       text COLLATE "C" NOT NULL,
    is_forgotten boolean NOT NULL,
    long_name    text, -- where the handle is a hash
    PRIMARY KEY (files_key, handle)
);
CREATE INDEX condemned_file_data_listed ON ckpt.condemned_file_data (files_key, is_forgotten, handle);
COMMENT ON TABLE ckpt.condemned_file_data IS 'private: the files that may be deleted, whose names are never used again';

CREATE TABLE ckpt.file_sharer_data (
    key          text COLLATE "C" NOT NULL,
    files_handle text COLLATE "C" NOT NULL,
    PRIMARY KEY (key, files_handle)
);
CREATE INDEX file_sharer_data_files ON ckpt.file_sharer_data (files_handle, key);
COMMENT ON TABLE ckpt.file_sharer_data IS 'private: the keys that have used a files_key other than their own name';

CREATE FUNCTION ckpt.files_expire(files_key text, older_than interval DEFAULT '6 hours') RETURNS TABLE (file text)
    AS 'MODULE_PATHNAME', 'ckpt_files_expire' LANGUAGE c VOLATILE ROWS 100;
COMMENT ON FUNCTION ckpt.files_expire(text, interval)
    IS 'admin: condemns the files that only retired manifests name, and returns all that are to be deleted after the commit';

CREATE FUNCTION ckpt.files_forget(files_key text, files text[]) RETURNS bigint
    AS 'MODULE_PATHNAME', 'ckpt_files_forget' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.files_forget(text, text[]) IS 'admin: records that condemned files are deleted, and returns how many';

-- For alerts: the keys that keep backups, also where all of those are retired.

-- Each list of keys steps through an index from one key to the next, so its cost does not grow with a key's backups.
CREATE VIEW ckpt.backup_status WITH (security_barrier) AS
    WITH RECURSIVE with_manifests (key) AS (
        SELECT min(key) FROM ckpt.manifest_data
        UNION ALL
        SELECT (SELECT min(key) FROM ckpt.manifest_data WHERE key > k.key) FROM with_manifests AS k WHERE key IS NOT NULL
    ), with_sets (key) AS (
        SELECT least((SELECT min(key) FROM ckpt.set_data), (SELECT min(key) FROM ckpt.retired_set_data))
        UNION ALL
        SELECT least((SELECT min(key) FROM ckpt.set_data WHERE key > k.key),
                     (SELECT min(key) FROM ckpt.retired_set_data WHERE key > k.key))
        FROM with_sets AS k WHERE key IS NOT NULL
    )
    SELECT key, catalog, latest_restorable, latest_taken_at
    FROM (SELECT key, 'manifests'::text, newest.*
          FROM with_manifests AS k
          LEFT JOIN LATERAL (SELECT coalesce(long_id, handle), taken_at FROM ckpt.manifest_data
                             WHERE key = k.key AND standing = 'proven'
                             ORDER BY taken_at DESC, seq DESC LIMIT 1) AS newest ON true
          UNION ALL
          SELECT key, 'sets', newest.*
          FROM with_sets AS k
          LEFT JOIN LATERAL (SELECT checkpoint_set_id, created_at FROM ckpt.set_data WHERE key = k.key AND restorable
                             ORDER BY created_at DESC, generation DESC LIMIT 1) AS newest ON true
         ) AS backups (key, catalog, latest_restorable, latest_taken_at)
    WHERE CASE WHEN key IS NOT NULL THEN ckpt.has_access(key, 'read'::text) END;
COMMENT ON VIEW ckpt.backup_status IS 'each key that has or had manifests or sets, and the newest that is proven to restore';
GRANT SELECT ON ckpt.backup_status TO PUBLIC;

CREATE VIEW ckpt.doctor_broken_backups (key, fault) AS
    SELECT m.key, format('manifest %s %s', to_json(coalesce(m.long_id, m.handle)), fault)
    FROM ckpt.manifest_data AS m
    LEFT JOIN ckpt.manifest_data AS parent ON parent.key = m.key AND parent.seq = m.parent_seq
    LEFT JOIN ckpt.manifest_doc_data AS doc ON doc.key = m.key AND doc.seq = m.seq
    LEFT JOIN ckpt.file_list_data AS list ON list.files_key = coalesce(m.files_key, m.key) AND list.list = m.file_list
    CROSS JOIN LATERAL (SELECT CASE
        WHEN m.retired_at IS NULL AND m.parent_id IS DISTINCT FROM coalesce(parent.long_id, parent.handle)
            THEN 'has lost its parent'
        WHEN m.retired_at IS NULL AND parent.retired_at IS NOT NULL THEN 'needs a retired one'
        -- prune removes the documents that are marked as retired.
        WHEN m.retired_at IS NULL AND (doc.key IS NULL OR doc.retired_at IS NOT NULL) THEN 'has lost its document'
        WHEN m.retired_at IS NULL AND m.file_list IS NOT NULL AND (list.list IS NULL OR list.released_at IS NOT NULL)
            THEN 'has lost its files'
        WHEN m.standing <> CASE WHEN m.retired_at IS NOT NULL THEN 'retired'
                                WHEN NOT m.ok OR parent.standing = 'unsound' THEN 'unsound'
                                WHEN m.ok THEN 'proven' ELSE 'sound' END THEN 'does not match its test restores'
        END) AS f (fault)
    WHERE fault IS NOT NULL
    UNION ALL
    SELECT key, format('it has %s of %s manifests', count(*), max(seq))
    FROM ckpt.manifest_data GROUP BY key HAVING count(*) <> max(seq)
    UNION ALL
    SELECT DISTINCT key, 'a document belongs to no manifest'
    FROM ckpt.manifest_doc_data AS doc
    WHERE NOT EXISTS (SELECT FROM ckpt.manifest_data WHERE key = doc.key AND seq = doc.seq)
    UNION ALL
    SELECT DISTINCT key, 'a hold belongs to no manifest that is kept'
    FROM ckpt.hold_data AS hold
    WHERE NOT EXISTS (SELECT FROM ckpt.manifest_data WHERE key = hold.key AND seq = hold.seq AND retired_at IS NULL)
    UNION ALL
    SELECT key, format('set %s is both registered and retired', to_json(checkpoint_set_id))
    FROM ckpt.set_data JOIN ckpt.retired_set_data USING (key, checkpoint_set_id)
    UNION ALL
    SELECT key, format('checkpoint %s has a verification that was withdrawn', to_json(checkpoint_id))
    FROM ckpt.withdrawal_data JOIN ckpt.member_data USING (key, checkpoint_id)
    WHERE verified_millis <= through_millis;
COMMENT ON VIEW ckpt.doctor_broken_backups IS 'private: the keys whose manifests or sets contradict each other';

-- For whoever is on call

CREATE PROCEDURE ckpt.key_pause(key text, timeout interval DEFAULT NULL)
    AS 'MODULE_PATHNAME', 'ckpt_key_pause' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.key_pause(text, interval)
    IS 'admin: waits for open writes, then refuses writes and takeovers with KP008';

CREATE PROCEDURE ckpt.key_resume(key text)
    AS 'MODULE_PATHNAME', 'ckpt_key_resume' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.key_resume(text) IS 'admin: ends a pause, or starts a dropped key anew';

CREATE TABLE ckpt.pause_data (
    prefix    text COLLATE "C" PRIMARY KEY,
    paused_at timestamptz NOT NULL
);
COMMENT ON TABLE ckpt.pause_data IS 'private: the paused prefixes';

CREATE VIEW ckpt.pauses WITH (security_barrier) AS
    SELECT prefix, paused_at FROM ckpt.pause_data WHERE ckpt.has_access(prefix, 'read'::text);
COMMENT ON VIEW ckpt.pauses IS 'the paused prefixes';
GRANT SELECT ON ckpt.pauses TO PUBLIC;

CREATE PROCEDURE ckpt.prefix_pause(prefix text, timeout interval DEFAULT NULL)
    AS 'MODULE_PATHNAME', 'ckpt_prefix_pause' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.prefix_pause(text, interval) IS 'admin: pauses every key under a prefix, new ones too';

CREATE PROCEDURE ckpt.prefix_resume(prefix text)
    AS 'MODULE_PATHNAME', 'ckpt_prefix_resume' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.prefix_resume(text) IS 'admin: ends the pause of a prefix';

CREATE PROCEDURE ckpt.key_drop(key text)
    AS 'MODULE_PATHNAME', 'ckpt_key_drop' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.key_drop(text) IS 'admin: retires a pipeline: removes its state, and leaves its key paused';

CREATE PROCEDURE ckpt.cursor_skip(key text, expected numeric, checkpoint_id numeric)
    AS 'MODULE_PATHNAME', 'ckpt_cursor_skip' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.cursor_skip(text, numeric, numeric) IS 'admin: moves a cursor forwards, past what is not to be loaded';

CREATE PROCEDURE ckpt.source_reset(key text, source text, keep_position boolean DEFAULT false)
    AS 'MODULE_PATHNAME', 'ckpt_source_reset' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.source_reset(text, text, boolean) IS 'admin: sets a key''s source, or none, and voids its token';

CREATE PROCEDURE ckpt.item_forget(key text, item text)
    AS 'MODULE_PATHNAME', 'ckpt_item_forget' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.item_forget(text, text) IS 'admin: lets an item be claimed again';

CREATE FUNCTION ckpt.prune(older_than interval, keep_last bigint DEFAULT 10, max_rows bigint DEFAULT 10000)
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'ckpt_prune' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.prune(interval, bigint, bigint)
    IS 'admin: removes some old commits, revisions, cuts, events, items and manifests';

CREATE PROCEDURE ckpt.prune_all(older_than interval, keep_last bigint DEFAULT 10)
    AS 'MODULE_PATHNAME', 'ckpt_prune_all' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.prune_all(interval, bigint) IS 'admin: prunes all that is old now, and commits as it goes';

-- Events

CREATE TABLE ckpt.event_data (
    key         text COLLATE "C" NOT NULL, -- or a prefix
    event_id    bigint NOT NULL,
    occurred_at timestamptz NOT NULL,
    event       text NOT NULL,
    role_name   text NOT NULL,
    reason      text,
    detail      jsonb NOT NULL,
    PRIMARY KEY (key, event_id)
);
COMMENT ON TABLE ckpt.event_data IS 'private: who did what to each key';

-- The planner does not push a query's ORDER BY through a security barrier. With the order stated here, a query for a
-- key's last few events reads only those.
CREATE VIEW ckpt.events WITH (security_barrier) AS
    SELECT key, event_id, occurred_at, event, role_name, reason, detail
    FROM ckpt.event_data
    WHERE ckpt.has_access(key, CASE WHEN event IN ('grant_access', 'revoke_access', 'leases_revoke', 'migration_register')
                                    THEN 'admin' ELSE 'read' END)
    ORDER BY key DESC, event_id DESC;
COMMENT ON VIEW ckpt.events IS 'who took a key over, repaired it or gave access to it, and why; newest first';
GRANT SELECT ON ckpt.events TO PUBLIC;

-- The state of each pipeline

-- A report waits for no one, so a fact can have several rows, as a lease can. The latest counts.
CREATE TABLE ckpt.health_data (
    key        text COLLATE "C" NOT NULL,
    fact       text COLLATE "C" NOT NULL, -- end, error or claim
    slot       bigint NOT NULL,
    noted_at   timestamptz NOT NULL,
    source_end numeric,
    error      text,
    PRIMARY KEY (key, fact, slot)
) WITH (fillfactor = 70);
COMMENT ON TABLE ckpt.health_data IS 'private: what workers report, and when a claim without a token was last won';

CREATE FUNCTION ckpt.status_report(key text, fencing_token numeric DEFAULT NULL, source_end numeric DEFAULT NULL,
                                   error text DEFAULT NULL) RETURNS void
    AS 'MODULE_PATHNAME', 'ckpt_status_report' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.status_report(text, numeric, numeric, text)
    IS 'records where the source ends, or the worker''s last error; never waits for a write';

-- The letters of fence_source and the sign of fence are explained at key_data. Every join is lateral, so that a
-- filter on a few keys reads only their rows. A key is looked up among the pauses once for each length that they have.
-- As a subquery, pause_lengths would be costed for each key, which brings on JIT.
CREATE VIEW ckpt.status WITH (security_barrier) AS
    WITH pause AS NOT MATERIALIZED (
        SELECT prefix, regexp_replace(prefix, '(?<=[A-Za-z0-9])$', '/') AS start FROM ckpt.pause_data),
    pause_lengths AS MATERIALIZED (SELECT array_agg(DISTINCT length(start)) AS lengths FROM pause)
    SELECT k.key, k.holder, l.expires_at AS lease_expires_at, l.live AS lease_live,
           k.cursor_id AS checkpoint_id,
           CASE WHEN k.has_bookmark THEN k.bookmark_revision END AS bookmark_revision,
           k.chain_length, k.last_write_at, greatest(k.last_moved_at, h.claimed_at) AS last_moved_at,
           (SELECT source FROM ckpt.source_data WHERE key = k.key) AS source, p.paused,
           CASE WHEN k.has_bookmark THEN
               (SELECT stored -> 'data' FROM ckpt.bookmark_data
                WHERE key = k.key AND revision = k.bookmark_revision AND owner = 'ckpt.watermark' AND enveloped)
           END AS watermark,
           h.source_end,
           h.source_end - least(coalesce(k.cursor_id, 0), h.source_end) AS lag,
           CASE WHEN h.failed_at IS NOT NULL AND ckpt.has_access(k.key, 'write'::text) THEN
               (SELECT error FROM ckpt.health_data WHERE key = k.key AND fact = 'error' ORDER BY noted_at DESC LIMIT 1)
           END AS last_error,
           h.failed_at AS last_error_at,
           CASE WHEN p.paused THEN 'paused'
                WHEN h.failed_at > coalesce(greatest(k.last_moved_at, h.claimed_at), '-infinity') THEN 'failing'
                WHEN l.live THEN 'running'
                WHEN k.holder IS NOT NULL THEN 'lapsed'
                ELSE 'stopped' END AS state
    FROM ckpt.key_data AS k
    LEFT JOIN LATERAL (
        SELECT max(expires_at) AS expires_at,
               coalesce(max(expires_at) > clock_timestamp()
                        AND abs(k.fence) % 281474976710656 >= (SELECT ckpt.least_live_serial()), false) AS live
        FROM ckpt.lease_data WHERE key = k.key AND token = abs(k.fence) AND k.holder IS NOT NULL) AS l ON true
    LEFT JOIN LATERAL (
        SELECT max(noted_at) FILTER (WHERE fact = 'claim') AS claimed_at,
               max(noted_at) FILTER (WHERE fact = 'error') AS failed_at,
               (max(ARRAY[extract(epoch FROM noted_at), source_end]) FILTER (WHERE fact = 'end'))[2] AS source_end
        FROM ckpt.health_data WHERE key = k.key) AS h ON true
    CROSS JOIN LATERAL (
        SELECT k.fence_source IN ('N', 'O', 'L', 'V')
               OR EXISTS (SELECT FROM ckpt.pause_data)
                  AND ((SELECT jsonb_object_agg(prefix, true) FROM pause) ? k.key
                       OR (SELECT jsonb_object_agg(start, true) FROM pause)
                          ?| ARRAY(SELECT left(k.key, unnest(lengths)) FROM pause_lengths))
        ) AS p (paused)
    WHERE k.fence_source NOT IN ('0', '1', '2', '3') AND ckpt.has_access(k.key, 'read'::text);
COMMENT ON VIEW ckpt.status IS 'a row per key: its lease, positions and source, how far behind it is, and its state';
GRANT SELECT ON ckpt.status TO PUBLIC;

-- Guarded tables. Users' dumps name the first two functions, so their names and arguments can never change.

CREATE FUNCTION ckpt.note_write(target regclass, prefixes jsonb) RETURNS boolean
    AS 'MODULE_PATHNAME', 'ckpt_note_write' LANGUAGE c VOLATILE STRICT;
COMMENT ON FUNCTION ckpt.note_write(regclass, jsonb) IS 'private: the condition of a guard''s row trigger; always false';

CREATE FUNCTION ckpt.table_guarded() RETURNS trigger
    AS 'MODULE_PATHNAME', 'ckpt_table_guarded' LANGUAGE c;
COMMENT ON FUNCTION ckpt.table_guarded() IS 'private: the function of a guard''s triggers';

CREATE FUNCTION ckpt.guard_definition(condition pg_node_tree) RETURNS TABLE (target regclass, prefixes jsonb)
    AS 'MODULE_PATHNAME', 'ckpt_guard_definition' LANGUAGE c STABLE STRICT ROWS 1;
COMMENT ON FUNCTION ckpt.guard_definition(pg_node_tree) IS 'private: what a trigger''s condition guards; no row if nothing';

CREATE PROCEDURE ckpt.table_guard(target regclass, prefix text, require text DEFAULT 'progress')
    AS 'MODULE_PATHNAME', 'ckpt_table_guard' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.table_guard(regclass, text, text)
    IS 'owner: lets a change to a table commit only with progress on a key under the prefix';

CREATE PROCEDURE ckpt.table_unguard(target regclass)
    AS 'MODULE_PATHNAME', 'ckpt_table_unguard' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.table_unguard(regclass) IS 'owner: removes a table''s guards';

CREATE PROCEDURE ckpt.table_waive(target regclass)
    AS 'MODULE_PATHNAME', 'ckpt_table_waive' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.table_waive(regclass) IS 'owner: lets this transaction change a guarded table';

CREATE VIEW ckpt.guards AS
    SELECT g.target, p.prefix COLLATE "C" AS prefix, p.require
    FROM pg_trigger AS t
    CROSS JOIN ckpt.guard_definition(t.tgqual) AS g
    CROSS JOIN jsonb_each_text(g.prefixes) AS p (prefix, require)
    WHERE t.tgfoid = 'ckpt.table_guarded()'::regprocedure AND t.tgrelid = g.target AND t.tgenabled IN ('O', 'A');
COMMENT ON VIEW ckpt.guards IS 'the guarded tables, with a row for each prefix';
GRANT SELECT ON ckpt.guards TO PUBLIC;

-- The time before which no stamped row can still commit

-- A connection takes the time for now() as a message arrives, a moment before it shows any activity. So only one that
-- was seen asleep, after this call began and before its activity was read, is sure to have no earlier time in hand.
-- A message of several statements gives its time to each of their transactions.
CREATE PROCEDURE ckpt.horizon(INOUT before timestamptz DEFAULT NULL)
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    here CONSTANT oid := (SELECT oid FROM pg_database WHERE datname = current_database());
    asleep integer[];
    sure timestamptz;
    bound timestamptz;
BEGIN
    IF pg_is_in_recovery() THEN
        RAISE 'ckpt.horizon cannot see the transactions of the primary'
            USING ERRCODE = '25006', HINT = 'Call it on the primary, and read the rows there.';
    END IF;
    IF current_setting('transaction_isolation') NOT IN ('read committed', 'read uncommitted') THEN
        RAISE 'ckpt.horizon needs the isolation level READ COMMITTED'
            USING ERRCODE = '0A000', DETAIL = 'The snapshot of this transaction could miss rows from before the horizon.';
    END IF;

    before := '-infinity';
    FOR attempt IN 1..3 LOOP
        PERFORM pg_stat_clear_snapshot();
        asleep := ARRAY(SELECT pid FROM pg_stat_get_activity(NULL)
                        WHERE wait_event_type IN ('Client', 'Activity', 'Extension'));
        PERFORM pg_stat_clear_snapshot();
        SELECT least(now(), min(working)), least(now(), min(working), min(waking)) INTO sure, bound
        FROM pg_stat_get_activity(NULL)
        CROSS JOIN LATERAL (
            SELECT CASE WHEN state = 'disabled' THEN '-infinity'
                        WHEN state IN ('active', 'fastpath function call') THEN least(xact_start, query_start)
                        ELSE xact_start END,
                   CASE WHEN xact_start IS NULL AND pid <> ALL (asleep) THEN coalesce(state_change, backend_start) END
            ) AS times (working, waking)
        -- A walsender that streams shows as active for as long as it runs.
        WHERE datid = here AND backend_type NOT IN ('autovacuum worker', 'walsender');

        -- After the activity, so that a transaction which is prepared meanwhile is seen in one of the two.
        IF EXISTS (SELECT FROM pg_prepared_xact() WHERE dbid = here)
            OR EXISTS (SELECT FROM pg_subscription WHERE subdbid = here)
        THEN
            EXIT;
        END IF;
        before := greatest(before, bound);
        EXIT WHEN bound = sure;
    END LOOP;
    PERFORM pg_stat_clear_snapshot();
END $$;
COMMENT ON PROCEDURE ckpt.horizon(timestamptz) IS 'a time before which no row stamped by now() can still commit';

-- What the Kafka consumers of all languages share. These run with the caller's rights.
--
-- A partition's cursor is the next offset to read, and its source is the topic's id. Its bookmark has:
--   leader_epoch  that of the last record, by which the broker can tell that the log was cut below the cursor
--   partitions    how many partitions the topic had when the group began to load it
--   known_as      where the source is the zero id of an old broker: that source, and what it has since turned out to be

CREATE FUNCTION ckpt.kafka_note(key text, fencing_token numeric, facts jsonb) RETURNS bigint
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN ckpt.bookmark_put_returning(key, 'ckpt.kafka', 1,
        coalesce((SELECT b.data FROM ckpt.bookmark_get(key, 'ckpt.kafka', 1) AS b), '{"leader_epoch": null}') || facts,
        fencing_token);
END $$;
COMMENT ON FUNCTION ckpt.kafka_note IS 'private: merges facts into the bookmark of a Kafka partition';

-- A worker may not replace a source, so one that began as the zero id stays, and the bookmark has its successor.
CREATE FUNCTION ckpt.kafka_check_topic(key text, fencing_token numeric, topic_id text, source_name text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    zero_id CONSTANT text := repeat('A', 22);
    offered CONSTANT text := CASE topic_id WHEN zero_id THEN zero_id || '/' || source_name ELSE topic_id END;
    recorded CONSTANT text := (SELECT s.source FROM ckpt.status AS s WHERE s.key = kafka_check_topic.key);
    known text := recorded;
BEGIN
    IF offered IS NULL THEN
        RAISE 'the broker gives no id for the topic of %, so a re-created topic would go unnoticed', key
            USING ERRCODE = 'invalid_parameter_value', CONSTRAINT = key,
                  HINT = 'Give the consumer the option "source": a name that you change whenever a topic is re-created.';
    END IF;
    PERFORM ckpt.source_check(key, coalesce(recorded, offered), fencing_token);
    IF starts_with(recorded, zero_id) THEN
        known := coalesce((SELECT b.data -> 'known_as' ->> recorded FROM ckpt.bookmark_get(key, 'ckpt.kafka', 1) AS b),
                          recorded);
    END IF;

    -- While a cluster is being upgraded, some of its brokers give the id and some do not.
    IF recorded IS NULL OR offered = known OR (offered = recorded AND NOT starts_with(known, zero_id)) THEN
        RETURN;
    ELSIF known = zero_id
          OR (topic_id <> zero_id AND starts_with(known, zero_id) AND known = coalesce(zero_id || '/' || source_name, known))
    THEN
        PERFORM ckpt.kafka_note(key, fencing_token, jsonb_build_object('known_as', jsonb_build_object(recorded, offered)));
    ELSIF topic_id = zero_id AND recorded = zero_id AND NOT starts_with(known, zero_id) THEN
        RETURN;
    ELSE
        RAISE USING ERRCODE = 'KP007', CONSTRAINT = key, MESSAGE = format(
            'the offsets of %1$s are not from this topic, whose id is %2$s: it was re-created, or this is another '
            'cluster, which needs another prefix. To load the new topic from its start, run this for each of its keys '
            'whose source in ckpt.status is not that id: '
            'BEGIN; CALL ckpt.source_reset(%1$L, %2$L); CALL ckpt.cursor_rewind(%1$L, 0); COMMIT;', key, offered);
    END IF;
END $$;
COMMENT ON FUNCTION ckpt.kafka_check_topic IS 'private: raises unless a key''s offsets are from this Kafka topic';

-- It waits only briefly for a frozen consumer's transaction, so that the caller's other partitions go on.
-- token is NULL while another lease is live, and next_offset for a key that kafka_start has yet to start.
CREATE FUNCTION ckpt.kafka_take(key text, fencing_token numeric, holder text, ttl interval, force boolean,
                                topic_id text, source_name text,
                                OUT token numeric, OUT next_offset numeric, OUT leader_epoch integer)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '200ms' AS $$
DECLARE
    facts jsonb;
BEGIN
    token := coalesce(fencing_token, ckpt.lease_acquire(key, holder, ttl, force, '200 ms'));
    IF token IS NULL THEN
        RETURN;
    END IF;
    PERFORM ckpt.fence_check(key, token);
    facts := (SELECT b.data FROM ckpt.bookmark_get(key, 'ckpt.kafka', 1) AS b);
    PERFORM ckpt.kafka_check_topic(key, token, topic_id, source_name);
    next_offset := (SELECT c.checkpoint_id FROM ckpt.cursor_get(key) AS c);
    IF next_offset IS NULL THEN
        next_offset := CASE WHEN facts IS NOT NULL THEN 0 END;
    -- After a skip the cursor can lie beyond the end of the stored epoch, which would look like a truncation.
    ELSIF ckpt.commit_outcome(key, next_offset) = 'committed' THEN
        leader_epoch := facts ->> 'leader_epoch';
    END IF;
END $$;
COMMENT ON FUNCTION ckpt.kafka_take IS 'private: takes a Kafka partition over, and reads its position';

-- adopted is the offset of the group's earlier consumer. latest is the partition's end, for a group that starts there.
CREATE FUNCTION ckpt.kafka_start(key text, fencing_token numeric, partitions integer, adopted numeric,
                                 adopted_epoch integer, earliest numeric, latest numeric) RETURNS numeric
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    topic_prefix CONSTANT text := regexp_replace(key, '\d+$', '');
    -- Where no count was stored, any further partition may be a new one.
    first_count CONSTANT integer := least(partitions, (
        SELECT min(coalesce((b.data ->> 'partitions')::integer, 0))
        FROM ckpt.bookmark_list(topic_prefix) AS sibling, ckpt.bookmark_get(sibling, 'ckpt.kafka', 1) AS b
        WHERE substr(sibling, length(topic_prefix) + 1) ~ '^\d+$'));
    was_added CONSTANT boolean := substr(key, length(topic_prefix) + 1)::integer >= first_count;
    start CONSTANT numeric := coalesce(adopted, CASE WHEN NOT was_added THEN latest END, earliest);
BEGIN
    PERFORM ckpt.kafka_note(key, fencing_token,
                            jsonb_build_object('leader_epoch', adopted_epoch, 'partitions', first_count));
    IF start > 0 THEN
        PERFORM ckpt.cursor_advance(key, 0, start, fencing_token);
    END IF;
    RETURN start;
END $$;
COMMENT ON FUNCTION ckpt.kafka_start IS 'private: gives a Kafka partition''s new key its first position';

-- truncation is what the client library says of one that it has found.
CREATE FUNCTION ckpt.kafka_loss(key text, next_offset numeric, earliest numeric, latest numeric, truncation text)
    RETURNS text LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF next_offset < earliest THEN
        RETURN format('the broker deleted offsets %2$s to %4$s of %1$s before they were loaded. To go on without them, '
                      'run: CALL ckpt.cursor_skip(%1$L, %2$s, %3$s);', key, next_offset, earliest, earliest - 1);
    ELSIF next_offset > latest OR truncation IS NOT NULL THEN
        RETURN format('the log of %1$s was truncated below offset %2$s, and now ends at %3$s%4$s. Rows from the lost '
                      'records stay in your tables. To load the records that took their place, run this with the offset '
                      'at which the log was cut: CALL ckpt.cursor_rewind(%1$L, OFFSET);',
                      key, next_offset, latest, ' (' || truncation || ')');
    END IF;
    RETURN NULL;
END $$;
COMMENT ON FUNCTION ckpt.kafka_loss IS 'private: why a Kafka partition cannot be read from an offset, with the repair, or NULL';

CREATE FUNCTION ckpt.kafka_bad_record(key text, topic text, partition integer, record_offset numeric, next_offset numeric)
    RETURNS text LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN format('The write failed on the record of topic %s, partition %s, offset %s. If that record is at fault, and '
                  'is not to be loaded, run: CALL ckpt.cursor_skip(%L, %s, %s);',
                  topic, partition, record_offset, key, next_offset, record_offset + 1);
END $$;
COMMENT ON FUNCTION ckpt.kafka_bad_record IS 'private: names a Kafka record that could not be written, and how to skip it';

-- Most of the time that storing a large document takes is compressing it, which lz4 does several times as fast.
-- This part comes after all tables.

DO $$
DECLARE
    document record;
BEGIN
    FOR document IN SELECT relation, attname
                    FROM ckpt.own_relations JOIN pg_attribute ON attrelid = relation
                    WHERE relkind = 'r' AND atttypid = ANY ('{jsonb, bytea, text[]}'::regtype[]) AND attcompression = ''
                      AND (SELECT 'lz4' = ANY (enumvals) FROM pg_settings WHERE name = 'default_toast_compression')
    LOOP
        EXECUTE format('ALTER TABLE %s ALTER %I SET COMPRESSION lz4', document.relation, document.attname);
    END LOOP;
END $$;

-- The triggers that keep SQL and subscriptions from going round the functions.

CREATE FUNCTION ckpt.guard_table() RETURNS trigger
    AS 'MODULE_PATHNAME', 'ckpt_guard_table' LANGUAGE c;
COMMENT ON FUNCTION ckpt.guard_table IS 'private: refuses SQL writes to the catalog''s tables, but for a restore';
REVOKE ALL ON FUNCTION ckpt.guard_table FROM PUBLIC;

CREATE FUNCTION ckpt.guard_view() RETURNS trigger
    AS 'MODULE_PATHNAME', 'ckpt_guard_view' LANGUAGE c;
COMMENT ON FUNCTION ckpt.guard_view() IS 'private: refuses a write through a view, and names the calls to use';

CREATE FUNCTION ckpt.guard_replica() RETURNS trigger
    AS 'MODULE_PATHNAME', 'ckpt_guard_replica' LANGUAGE c;
COMMENT ON FUNCTION ckpt.guard_replica() IS 'private: refuses the rows of a subscription that is not a superuser''s';

CREATE FUNCTION ckpt.localize_row() RETURNS trigger
    AS 'MODULE_PATHNAME', 'ckpt_localize_row' LANGUAGE c;
COMMENT ON FUNCTION ckpt.localize_row() IS 'private: rids a replicated grant or step of the publisher''s OIDs';

REVOKE ALL ON FUNCTION ckpt.guard_view(), ckpt.guard_replica(), ckpt.localize_row() FROM PUBLIC;

-- A connection keeps the library that it loaded first. That of 0.2.0 does not compare its version with the SQL's, but
-- it fires row triggers. Later libraries have the setting ckpt.library_version, and skip this one.
CREATE FUNCTION ckpt.guard_version() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('ckpt.library_version', true) IS NULL THEN
        RAISE 'this connection has loaded an older library of ckpt than the database now needs'
            USING ERRCODE = '57000', HINT = 'Reconnect. If ckpt is in shared_preload_libraries, restart the server.';
    END IF;
    RETURN NULL;
END $$;
COMMENT ON FUNCTION ckpt.guard_version() IS 'private: refuses a write by the library of 0.2.0';
REVOKE ALL ON FUNCTION ckpt.guard_version() FROM PUBLIC;

-- firing is as in pg_trigger.tgenabled. A subscription fires only the row triggers that are 'A' (always) or 'R' (replica).
CREATE VIEW ckpt.wanted_triggers (relation, name, timing, each, function, firing) AS
    SELECT r.relation, g.name, g.timing, g.each, g.function, g.firing::"char"
    FROM ckpt.own_relations AS r
    JOIN (VALUES ('r', NULL, 'guard_table', 'BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE', 'STATEMENT', 'guard_table', 'A'),
                 ('r', NULL, 'guard_replica', 'AFTER INSERT OR UPDATE OR DELETE', 'ROW', 'guard_replica', 'R'),
                 ('r', NULL, 'guard_version', 'AFTER INSERT OR UPDATE OR DELETE',
                  -- Some library of ckpt is loaded, and it is not one that says its version.
                  $$ROW WHEN (current_setting('ckpt.library_version', true) IS NULL AND current_setting('ckpt.use_avx2', true) IS NOT NULL)$$,
                  'guard_version', 'A'),
                 ('r', 'grant_data', 'localize_row', 'BEFORE INSERT OR UPDATE OR DELETE', 'ROW', 'localize_row', 'R'),
                 ('r', 'pause_data', 'localize_row', 'BEFORE INSERT OR UPDATE OR DELETE', 'ROW', 'localize_row', 'R'),
                 ('r', 'migration_data', 'localize_row', 'BEFORE INSERT OR UPDATE', 'ROW', 'localize_row', 'R'),
                 ('r', 'migration_data', 'pin_restored_step', 'BEFORE INSERT', 'ROW', 'pin_restored_step', 'O'),
                 -- The first keeps PostgreSQL from passing the write on to the table. The second fires without a row too.
                 ('v', NULL, 'guard_view', 'INSTEAD OF INSERT OR UPDATE OR DELETE', 'ROW', 'guard_view', 'O'),
                 ('v', NULL, 'guard_statement', 'BEFORE INSERT OR UPDATE OR DELETE', 'STATEMENT', 'guard_view', 'O'))
        AS g (relkind, relname, name, timing, each, function, firing)
        ON g.relkind = r.relkind::text AND coalesce(g.relname = r.relname, true);
COMMENT ON VIEW ckpt.wanted_triggers IS 'private: the triggers that each table and view should have';

CREATE PROCEDURE ckpt.enable_guards() LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    guard record;
BEGIN
    FOR guard IN SELECT g.*, t.tgenabled
                 FROM ckpt.wanted_triggers AS g LEFT JOIN pg_trigger AS t ON t.tgrelid = g.relation AND t.tgname = g.name
    LOOP
        IF guard.tgenabled IS NULL THEN
            EXECUTE format('CREATE TRIGGER %I %s ON %s FOR EACH %s EXECUTE FUNCTION ckpt.%I()',
                           guard.name, guard.timing, guard.relation, guard.each, guard.function);
        END IF;
        IF coalesce(guard.tgenabled, 'O') <> guard.firing THEN
            EXECUTE format('ALTER TABLE %s ENABLE %s TRIGGER %I', guard.relation,
                           CASE guard.firing WHEN 'A' THEN 'ALWAYS' WHEN 'R' THEN 'REPLICA' END, guard.name);
        END IF;
    END LOOP;
END $$;
COMMENT ON PROCEDURE ckpt.enable_guards() IS 'private: creates and enables the triggers of ckpt.wanted_triggers';

CREATE PROCEDURE ckpt.protect() LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    CALL ckpt.lock_catalog('{}'::regclass[]);
    CALL ckpt.enable_guards();
END $$;
COMMENT ON PROCEDURE ckpt.protect() IS 'superuser: puts back the triggers that guard the catalog';

REVOKE ALL ON PROCEDURE ckpt.enable_guards(), ckpt.protect() FROM PUBLIC;

-- The checks of doctor() that look at the catalog, in the same form. A fault may name a key, but never a token.

CREATE VIEW ckpt.doctor_migrations (check_name, faults, advice, found) AS
    SELECT 'migration_steps',
           array_agg(format('the step of %s from version %s, %I.%I(jsonb), %s',
                            to_json(owner), from_version, step_schema, step_name, fault)
                     ORDER BY owner, from_version) FILTER (WHERE fault IS NOT NULL),
           'Reading a bookmark that needs it raises KP005. Create the function again and call migration_register.',
           format('Every registered step resolves to its function (%s in all).', count(*))
    FROM ckpt.migration_data CROSS JOIN ckpt.migration_fault(owner, from_version) AS fault;
COMMENT ON VIEW ckpt.doctor_migrations IS 'private: doctor''s check for broken migration steps';

CREATE VIEW ckpt.doctor_tables AS
    SELECT c.oid::regclass::text AS name, c.oid, c.relkind, c.relowner, c.reloptions
    FROM pg_extension AS e JOIN pg_class AS c ON c.oid = ANY (e.extconfig)
    WHERE e.extname = 'ckpt';
COMMENT ON VIEW ckpt.doctor_tables IS 'private: the tables and the sequence that hold the catalog';

CREATE VIEW ckpt.doctor_broken_keys (key, fault) AS
    SELECT key, 'the cursor is above its recorded peak' FROM ckpt.key_data WHERE cursor_id > coalesce(cursor_peak, 0)
    UNION
    SELECT key, 'the cursor''s token is above the fence' FROM ckpt.key_data WHERE cursor_token > abs(fence)
    UNION
    SELECT key, 'the lease has no expiry'
    FROM ckpt.key_data AS k
    WHERE holder IS NOT NULL AND NOT EXISTS (SELECT FROM ckpt.lease_data WHERE key = k.key AND token = abs(k.fence))
    UNION
    SELECT key, 'a batch is recorded above the cursor'
    FROM ckpt.commit_data AS c LEFT JOIN ckpt.key_data AS k USING (key)
    WHERE c.checkpoint_id > coalesce(k.cursor_id, 0)
    UNION
    SELECT key, 'the entries are not as many as the recorded batches say'
    FROM (SELECT key, sum(entry_count) AS n FROM ckpt.commit_data GROUP BY key) AS said
    FULL JOIN (SELECT key, sum(cardinality(participant_ids)) AS n FROM ckpt.entry_data GROUP BY key) AS kept USING (key)
    WHERE said.n IS DISTINCT FROM kept.n
    UNION
    SELECT key, 'a checkpoint is both aborted and committed'
    FROM ckpt.abort_data JOIN ckpt.entry_data USING (key, checkpoint_id)
    UNION
    SELECT key, 'the current bookmark is missing'
    FROM ckpt.key_data AS k
    WHERE has_bookmark AND NOT EXISTS (SELECT FROM ckpt.bookmark_data
                                       WHERE key = k.key AND revision = k.bookmark_revision AND stored IS NOT NULL)
    UNION
    SELECT key, 'a bookmark revision is above the current one'
    FROM ckpt.bookmark_data AS b LEFT JOIN ckpt.key_data AS k USING (key)
    WHERE b.revision > coalesce(k.bookmark_revision, 0)
    UNION
    SELECT key, format('the chain has %s of %s entries', coalesce(kept.n, 0), coalesce(k.chain_length, 0))
    FROM ckpt.key_data AS k FULL JOIN (SELECT key, count(*) AS n FROM ckpt.chain_data GROUP BY key) AS kept USING (key)
    WHERE coalesce(kept.n, 0) <> coalesce(k.chain_length, 0)
    UNION
    SELECT key, format('set %s does not match its members', to_json(checkpoint_set_id))
    FROM ckpt.set_data AS s
    FULL JOIN (SELECT key, checkpoint_set_id, count(*) AS n, count(verified_millis) AS verified
               FROM ckpt.member_data GROUP BY key, checkpoint_set_id) AS m USING (key, checkpoint_set_id)
    WHERE (s.store_count + 1, s.verified_count, s.restorable) IS DISTINCT FROM (m.n, m.verified, m.verified = m.n);
COMMENT ON VIEW ckpt.doctor_broken_keys IS 'private: the keys whose rows contradict each other';

CREATE VIEW ckpt.doctor_broken_standings (key, fault) AS
    -- Steps through the index from one key to the next, and so reads one item of each key.
    WITH RECURSIVE with_items (key) AS (
        SELECT min(key) FROM ckpt.item_data
        UNION ALL
        SELECT (SELECT min(key) FROM ckpt.item_data WHERE key > k.key) FROM with_items AS k WHERE key IS NOT NULL
    ), kept (key, what) AS (
        SELECT key, 'items' FROM with_items WHERE key IS NOT NULL
        UNION ALL SELECT key, 'a source' FROM ckpt.source_data
        UNION ALL SELECT key, 'a cursor' FROM ckpt.key_data WHERE cursor_id IS NOT NULL
        UNION ALL SELECT key, 'a lease' FROM ckpt.key_data WHERE holder IS NOT NULL
        UNION ALL SELECT DISTINCT key, 'bookmarks' FROM ckpt.bookmark_data
        UNION ALL SELECT DISTINCT key, 'manifests' FROM ckpt.manifest_data
        UNION ALL SELECT DISTINCT key, 'sets' FROM ckpt.set_data
        UNION ALL SELECT DISTINCT key, 'retired sets' FROM ckpt.retired_set_data
        UNION ALL SELECT DISTINCT key, 'cuts' FROM ckpt.cut_data
    )
    SELECT key, format('it has %s, but %s', what, CASE WHEN k.key IS NULL THEN 'does not exist' ELSE 'was dropped' END)
    FROM kept LEFT JOIN ckpt.key_data AS k USING (key)
    WHERE k.key IS NULL OR fence_source IN ('0', '1', '2', '3')
    UNION ALL
    SELECT key, 'the fence does not match its source'
    FROM ckpt.key_data
    WHERE strpos('nolvNOLV0123', fence_source::text) = 0 OR (fence IS NULL) <> (fence_source IN ('n', 'N', '0'));
COMMENT ON VIEW ckpt.doctor_broken_standings IS 'private: the keys whose rows contradict a drop or a fence';

CREATE VIEW ckpt.doctor_invariants (check_name, faults, advice, found) AS
    SELECT 'catalog_invariants',
           ARRAY(SELECT format('key %s: %s', to_json(key), fault)
                 FROM (TABLE ckpt.doctor_broken_keys
                       UNION ALL TABLE ckpt.doctor_broken_standings
                       UNION ALL TABLE ckpt.doctor_broken_backups) AS broken
                 ORDER BY key, fault),
           'The private tables were edited or partly restored. Stop the writers of these keys, and restore all of '
           'the tables from one backup.',
           format('The rows of every key agree with each other (%s in all).', (SELECT count(*) FROM ckpt.key_data))
    UNION ALL
    SELECT 'lease_serial',
           ARRAY(SELECT format('sequence %s is behind the lease token of key %s', s.tableoid::regclass, to_json(key))
                 FROM ckpt.key_data CROSS JOIN ckpt.lease_serial AS s
                 WHERE fence_source IN ('l', 'v', 'L', 'V', '2', '3') -- running, paused or dropped
                   AND abs(fence) % 281474976710656 > s.last_value - (NOT s.is_called)::integer
                   -- The first lease after a restore moves the sequence past them all.
                   AND (SELECT ckpt.least_live_serial()) IS NOT NULL
                 ORDER BY key),
           'It was reset, so a token could be issued twice if the clock goes back. Call leases_revoke.',
           'The sequence behind lease tokens is not below any of them.';
COMMENT ON VIEW ckpt.doctor_invariants IS 'private: doctor''s checks of the catalog''s own invariants';

CREATE VIEW ckpt.doctor_protection (check_name, faults, advice, found) AS
    SELECT 'guard_triggers',
           ARRAY(SELECT format('trigger %s on %s %s', g.name, g.relation,
                               CASE WHEN t.tgenabled = 'O' THEN 'does not fire for a subscription'
                                    ELSE 'is disabled or missing' END)
                 FROM ckpt.wanted_triggers AS g LEFT JOIN pg_trigger AS t ON t.tgrelid = g.relation AND t.tgname = g.name
                 WHERE t.tgenabled IS DISTINCT FROM g.firing AND t.tgenabled IS DISTINCT FROM 'A'
                   -- A restore with --disable-triggers leaves them all as 'O', which only a subscription gets round.
                   AND (t.tgenabled IS DISTINCT FROM 'O'
                        OR EXISTS (SELECT FROM pg_subscription_rel)
                        OR EXISTS (SELECT FROM pg_auth_members WHERE roleid = to_regrole('pg_create_subscription')))
                 ORDER BY 1),
           'SQL or a subscription can write there without passing a fence. As a superuser, CALL ckpt.protect().',
           'Every private table and every view refuses writes that bypass the functions.'
    UNION ALL
    SELECT 'table_guards',
           ARRAY(SELECT format('trigger %I on %s is disabled', tgname::text COLLATE "default", tgrelid::regclass) FROM pg_trigger
                 WHERE tgfoid = 'ckpt.table_guarded()'::regprocedure AND tgenabled NOT IN ('O', 'A') ORDER BY 1),
           'Rows can land there without a position. As its owner, call table_guard again, or table_unguard.',
           'No guard of a table is disabled.'
    UNION ALL
    SELECT 'table_privileges',
           ARRAY(SELECT DISTINCT format('%s is open to %s', name, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
                 FROM ckpt.doctor_tables AS t
                 CROSS JOIN LATERAL (SELECT relacl FROM pg_class WHERE oid = t.oid
                                     UNION ALL
                                     SELECT attacl FROM pg_attribute WHERE attrelid = t.oid) AS a (acl)
                 CROSS JOIN aclexplode(acl)
                 WHERE grantee NOT IN (t.relowner, to_regrole('pg_database_owner')::oid)
                 ORDER BY 1),
           'That shows every key and its token, whatever grant_access says. As a superuser, REVOKE ALL on it.',
           'The private tables are granted to the database''s owner alone.';
COMMENT ON VIEW ckpt.doctor_protection IS 'private: doctor''s checks that only the functions reach the tables';

-- The checks of doctor() that look at the server. Each gives one row: its name, its faults (none if it passes),
-- what to do about them, and what to say if there are none.

CREATE VIEW ckpt.doctor_commit_modes AS
    SELECT 'for this connection' AS place, current_setting('synchronous_commit') AS mode
    UNION ALL
    SELECT concat_ws(' ', 'for ' || coalesce('role ' || quote_ident(r.rolname), 'every role'),
                     CASE WHEN s.setdatabase <> 0 THEN 'in this database' END),
           regexp_replace(lower(split_part(setting, '=', 2)), '^(false|no|0)$', 'off')
    FROM pg_db_role_setting AS s
    CROSS JOIN unnest(s.setconfig) AS setting
    LEFT JOIN pg_roles AS r ON r.oid = s.setrole
    WHERE s.setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
      AND starts_with(setting, 'synchronous_commit=');
COMMENT ON VIEW ckpt.doctor_commit_modes IS 'private: each synchronous_commit that a writer here can start with';

CREATE VIEW ckpt.doctor_durability (check_name, faults, advice, found) AS
    SELECT name, ARRAY(SELECT name || ' is off' WHERE NOT current_setting(name)::boolean),
           format('A power cut can %s. Set %s = on and reload.', damage, name),
           name || ' is on.'
    FROM (VALUES ('fsync', 'lose commits'), ('full_page_writes', 'tear a page')) AS settings (name, damage)
    UNION ALL
    SELECT 'synchronous_commit',
           ARRAY(SELECT 'synchronous_commit is off ' || place FROM ckpt.doctor_commit_modes WHERE mode = 'off'),
           'A crash can lose a commit that a writer has acted on. Set synchronous_commit = on there.',
           format('synchronous_commit is %s, and no role starts with it off.', current_setting('synchronous_commit'));
COMMENT ON VIEW ckpt.doctor_durability IS 'private: doctor''s checks of the durability settings';

-- Logical subscribers and base backups are not promoted. A slot with no connection is a standby that is away.
CREATE VIEW ckpt.doctor_replicas (check_name, faults, advice, found) AS
    WITH standby AS (
        SELECT format('standby %s', to_json(r.application_name)) AS name, r.sync_state IN ('sync', 'quorum') AS awaited
        FROM pg_stat_replication AS r JOIN pg_stat_activity AS a USING (pid)
        WHERE a.datid IS NULL AND r.state <> 'backup' AND NOT pg_is_in_recovery()
        UNION ALL
        SELECT format('the standby of slot %s', slot_name), false
        FROM pg_replication_slots
        WHERE slot_type = 'physical' AND NOT active AND NOT pg_is_in_recovery()
    )
    SELECT 'replicas',
           ARRAY(SELECT 'no commit waits for ' || name FROM standby
                 WHERE NOT EXISTS (SELECT FROM standby WHERE awaited)
                 UNION ALL
                 SELECT format('synchronous_commit is %s %s', mode, place) FROM ckpt.doctor_commit_modes
                 WHERE mode IN ('off', 'local', 'remote_write') AND EXISTS (SELECT FROM standby)),
           'A failover can lose commits. Name a standby in synchronous_standby_names and keep synchronous_commit at '
           'on or remote_apply, or after each failover give every key with outside tokens a higher one.',
           CASE WHEN count(*) = 0 THEN 'No standby is attached.'
                ELSE concat(format('Commits wait for %s.', string_agg(name, ', ' ORDER BY name) FILTER (WHERE awaited)),
                            ' Do not promote ' || string_agg(name, ', ' ORDER BY name) FILTER (WHERE NOT awaited) || '.')
           END
    FROM standby;
COMMENT ON VIEW ckpt.doctor_replicas IS 'private: doctor''s check for replicas that could lose a commit';

-- A prepared transaction's locks have no pid; virtualtransaction ties them to the lock on its own xid.
CREATE FUNCTION ckpt.doctor_transactions(long_transaction interval)
    RETURNS TABLE (check_name text, faults text[], advice text, found text) LANGUAGE sql VOLATILE
BEGIN ATOMIC
    WITH held AS MATERIALIZED (
        SELECT pid, virtualtransaction, transactionid, database, relation, mode FROM pg_locks WHERE granted
    ), writer AS (
        SELECT pid, virtualtransaction
        FROM held
        WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())
          AND relation = 'ckpt.key_data'::regclass AND mode = 'RowExclusiveLock'
    )
    SELECT 'long_transactions',
           ARRAY(SELECT format('backend %s of role %I has written to the catalog in a transaction open for %s',
                               pid, a.usename, date_trunc('second', age))
                 FROM writer JOIN pg_stat_activity AS a USING (pid)
                 CROSS JOIN LATERAL (SELECT clock_timestamp() - coalesce(a.xact_start, a.backend_start)) AS t (age)
                 WHERE age > long_transaction
                 ORDER BY age DESC),
           'No takeover of its keys can finish before it ends. Commit it or end it with pg_terminate_backend, '
           'oldest first, and set idle_in_transaction_session_timeout.',
           format('No transaction older than %s holds a fence.', long_transaction)
    UNION ALL
    SELECT 'prepared_transactions',
           ARRAY(SELECT format('transaction %L, prepared by role %I at %s, holds a fence',
                               p.gid, p.owner, date_trunc('second', p.prepared))
                 FROM writer
                 JOIN held ON held.virtualtransaction = writer.virtualtransaction AND held.pid IS NULL
                 JOIN pg_prepared_xacts AS p ON p.transaction = held.transactionid
                 WHERE writer.pid IS NULL
                 ORDER BY p.prepared),
           'No takeover of its keys can finish before it ends, and no restart ends it. If its coordinator is gone, '
           'run COMMIT PREPARED or ROLLBACK PREPARED.',
           'No prepared transaction holds a fence.';
END;
COMMENT ON FUNCTION ckpt.doctor_transactions(interval) IS 'private: doctor''s checks for transactions that hold a fence';
REVOKE ALL ON FUNCTION ckpt.doctor_transactions(interval) FROM PUBLIC;

CREATE FUNCTION ckpt.doctor_growth(large_table bigint)
    RETURNS TABLE (check_name text, faults text[], advice text, found text) LANGUAGE sql VOLATILE
BEGIN ATOMIC
    WITH t AS (
        SELECT name, reloptions, pg_total_relation_size(oid) AS size,
               pg_stat_get_live_tuples(oid) AS live, pg_stat_get_dead_tuples(oid) AS dead
        FROM ckpt.doctor_tables
        WHERE relkind = 'r'
    )
    SELECT 'autovacuum',
           ARRAY(SELECT name || ' is off' FROM (VALUES ('autovacuum'), ('track_counts')) AS settings (name)
                 WHERE NOT current_setting(name)::boolean
                 UNION ALL
                 SELECT 'autovacuum_enabled is off for ' || name FROM t CROSS JOIN pg_options_to_table(reloptions)
                 WHERE CASE WHEN option_name = 'autovacuum_enabled' THEN NOT option_value::boolean END),
           'The space that writes and prune free is never used again. Turn it on.',
           'Autovacuum is on for every table.'
    UNION ALL
    SELECT 'dead_rows',
           ARRAY(SELECT format('%s has %s dead rows and %s live ones', name, dead, live) FROM t
                 WHERE dead > greatest(live, 100000) ORDER BY dead DESC),
           'Vacuum is behind or held back. End old transactions, drop unused replication slots, and run VACUUM.',
           format('The tables have %s dead rows and %s live ones.', (SELECT sum(dead) FROM t), (SELECT sum(live) FROM t))
    UNION ALL
    SELECT 'table_growth',
           ARRAY(SELECT format('%s takes %s', name, pg_size_pretty(size)) FROM t
                 WHERE size > large_table ORDER BY size DESC),
           format('The limit is %s. Schedule prune_all, or keep less: give items a ttl, and retire backups with '
                  'manifest_expire and set_retire. Chains, aborts and retired ids are never pruned. If a table is '
                  'meant to be this large, pass a greater large_table.', pg_size_pretty(large_table)),
           (SELECT format('The largest table, %s, takes %s.', name, pg_size_pretty(size)) FROM t
            ORDER BY size DESC, name LIMIT 1);
END;
COMMENT ON FUNCTION ckpt.doctor_growth(bigint) IS 'private: doctor''s checks of vacuum and table sizes';
REVOKE ALL ON FUNCTION ckpt.doctor_growth(bigint) FROM PUBLIC;

-- A reader needs the reads, and the functions that the views call. A writer needs every public function but those for
-- admins, and the private ones of guards and of the Kafka consumers.
CREATE VIEW ckpt.doctor_lost_rights (fault) AS
    WITH caller (role, level) AS (
        SELECT r.oid, g.level FROM ckpt.grants AS g JOIN pg_roles AS r ON r.rolname = g.role_name
        UNION
        SELECT datdba, 'admin' FROM pg_database WHERE datname = current_database()
    ), needed (what, object, acl, owner, levels) AS (
        SELECT 'USAGE on schema ' || n.oid::regnamespace, NULL, n.nspacl, n.nspowner, '{read,write,admin}'::text[]
        FROM pg_extension AS e JOIN pg_namespace AS n ON n.oid = e.extnamespace
        WHERE e.extname = 'ckpt'
        UNION ALL
        SELECT 'EXECUTE on ' || p.oid::regproc, p.oid, p.proacl, p.proowner,
               CASE WHEN p.proname IN ('has_access', 'redact', 'bookmark_get', 'bookmark_list', 'bookmark_plan',
                                       'bookmark_resolve', 'chain_last', 'chain_range', 'chain_seal', 'chain_verify',
                                       'chain_verify_seal', 'commit_outcome', 'commit_range', 'cut_latest',
                                       'manifest_at', 'manifest_latest', 'manifest_lineage', 'manifest_plan',
                                       'set_latest_restorable', 'watermark_get', 'guard_definition',
                                       'least_live_serial', 'stored_kind')
                        THEN '{read,write,admin}'::text[]
                    WHEN purpose ~ '^(admin|owner)' OR p.proname IN ('grant_access', 'revoke_access', 'table_guarded')
                        THEN '{admin}'
                    ELSE '{write,admin}' END
        FROM pg_extension AS e
        JOIN pg_depend AS d ON d.refclassid = 'pg_extension'::regclass AND d.refobjid = e.oid AND d.deptype = 'e'
        JOIN pg_proc AS p ON d.classid = 'pg_proc'::regclass AND p.oid = d.objid
        CROSS JOIN obj_description(p.oid, 'pg_proc') AS purpose
        WHERE e.extname = 'ckpt'
          AND (purpose !~ '^(private|superuser):' OR p.proname ^@ 'kafka_'
               OR p.proname IN ('guard_definition', 'least_live_serial', 'note_write', 'stored_kind', 'table_guarded'))
    )
    SELECT 'no role has been left ' || what
    FROM needed
    WHERE acl IS NOT NULL AND NOT EXISTS (SELECT FROM aclexplode(acl) WHERE grantee <> owner)
    UNION
    SELECT format('role %s lacks %s', role::regrole, what)
    FROM needed JOIN caller ON level = ANY (levels)
    WHERE NOT CASE WHEN object IS NULL
                   THEN has_schema_privilege(role, (SELECT extnamespace FROM pg_extension WHERE extname = 'ckpt'), 'USAGE')
                   ELSE has_function_privilege(role, object, 'EXECUTE') END;
COMMENT ON VIEW ckpt.doctor_lost_rights IS 'private: the privileges that ckpt''s callers need and lack';

CREATE VIEW ckpt.doctor_setup (check_name, faults, advice, found) AS
    SELECT 'logged_tables',
           ARRAY(SELECT relation || CASE relpersistence WHEN 'p' THEN ' is logged' ELSE ' is unlogged' END
                 FROM ckpt.own_relations JOIN pg_class AS c ON oid = relation
                 WHERE (relpersistence = 'p') = (c.relname IN ('lease_floor', 'lease_home')) ORDER BY 1),
           'A crash must reset lease_floor and lease_home, and nothing else. As a superuser, undo that with ALTER TABLE '
           'or ALTER SEQUENCE ... SET LOGGED or SET UNLOGGED.',
           'All that must outlast a crash is written to the WAL.'
    UNION ALL
    SELECT 'sequence_settings',
           ARRAY(SELECT format('sequence %s %s', relation, fault)
                 FROM ckpt.own_relations JOIN pg_sequence ON seqrelid = relation
                 CROSS JOIN LATERAL (VALUES (seqcache > 1, format('caches %s values', seqcache)), (seqcycle, 'cycles'),
                                            (seqincrement < 0, 'counts down'),
                                            (relname = 'lease_serial' AND seqmax < 281474976710655,
                                             'has a MAXVALUE below 281474976710655')) AS f (is_so, fault)
                 WHERE is_so ORDER BY 1),
           'Its values can then come out of order or twice, or run out. As a superuser, undo that with ALTER '
           'SEQUENCE ... CACHE 1, NO CYCLE, INCREMENT 1 or MAXVALUE.',
           'Every sequence gives its values once, and in order.'
    UNION ALL
    SELECT 'call_privileges',
           ARRAY(SELECT fault FROM ckpt.doctor_lost_rights ORDER BY 1),
           'Those calls raise 42501, whatever grant_access says. As a superuser, GRANT it to PUBLIC, or to the roles '
           'that use ckpt.',
           'Every role with a grant may use the schema and call the functions.';
COMMENT ON VIEW ckpt.doctor_setup IS 'private: doctor''s checks of persistence, sequences and privileges';

-- The checks of doctor() for logical replication. A copy of part of the catalog is worse than none: it has positions
-- without their fences, or fences without their grants.

CREATE VIEW ckpt.doctor_replication (check_name, faults, advice, found) AS
    WITH own AS (
        SELECT relation, n.nspname, c.relname
        FROM ckpt.own_relations JOIN pg_class AS c ON c.oid = relation JOIN pg_namespace AS n ON n.oid = c.relnamespace
        WHERE c.relkind = 'r'
    ), publication AS (
        SELECT quote_ident(p.pubname) AS name, count(*) AS tables,
               p.pubinsert AND p.pubupdate AND p.pubdelete AND bool_and(r.prqual IS NULL AND r.prattrs IS NULL) AS whole_rows
        FROM pg_publication AS p JOIN pg_publication_tables AS t ON t.pubname = p.pubname
        JOIN own ON nspname = t.schemaname AND relname = t.tablename
        LEFT JOIN pg_publication_rel AS r ON r.prpubid = p.oid AND r.prrelid = relation
        GROUP BY p.pubname, p.pubinsert, p.pubupdate, p.pubdelete
    ), subscription AS (
        SELECT quote_ident(s.subname) AS name, count(*) AS tables, o.rolsuper
        FROM pg_subscription AS s JOIN pg_roles AS o ON o.oid = s.subowner
        JOIN pg_subscription_rel AS r ON r.srsubid = s.oid JOIN own ON relation = r.srrelid
        GROUP BY s.subname, o.rolsuper
    )
    SELECT 'publications',
           ARRAY(SELECT format('publication %s has %s of the %s private tables', name, tables, (SELECT count(*) FROM own))
                 FROM publication WHERE tables < (SELECT count(*) FROM own)
                 UNION ALL
                 SELECT format('publication %s leaves out some changes, rows or columns', name)
                 FROM publication WHERE NOT whole_rows
                 ORDER BY 1),
           'Its subscribers get a catalog that contradicts itself. Publish all of schema ckpt, or none of it.',
           coalesce('The catalog is in publication ' || (SELECT string_agg(name, ', ' ORDER BY name) FROM publication) ||
                    '. A subscriber without ckpt stops, and every subscriber sees the fencing tokens.',
                    'No publication has the catalog.')
    UNION ALL
    SELECT 'subscriptions',
           ARRAY(SELECT format('subscription %s has %s of the %s private tables', name, tables, (SELECT count(*) FROM own))
                 FROM subscription WHERE tables < (SELECT count(*) FROM own)
                 UNION ALL
                 SELECT format('subscription %s is not a superuser''s', name) FROM subscription WHERE NOT rolsuper
                 ORDER BY 1),
           'The catalog here is not a whole copy. As a superuser, own the subscription, and '
           'refresh it from a publication of all of schema ckpt.',
           coalesce('Subscription ' || (SELECT string_agg(name, ', ' ORDER BY name) FROM subscription) ||
                    ' writes the catalog. Workers are refused while it is enabled.',
                    'No subscription writes the catalog.');
COMMENT ON VIEW ckpt.doctor_replication IS 'private: doctor''s checks of publications and subscriptions';

-- Gathers the checks into an array of {check_name, ok, detail}. doctor() calls this, as the tables' owner, once the
-- caller has passed the gate. That owner is a superuser, so every body on the way is bound when it is created, and
-- every call into schema ckpt has exactly the declared types: neither search_path nor an overload can redirect it.

CREATE FUNCTION ckpt.doctor_checks(long_transaction interval, large_table bigint) RETURNS jsonb
    LANGUAGE sql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    -- Otherwise a transaction keeps seeing the backends of its first look.
    SELECT pg_stat_clear_snapshot();

    SELECT jsonb_agg(jsonb_build_object(
        'check_name', check_name,
        'ok', CASE WHEN judged THEN n = 0 END,
        'detail', CASE WHEN NOT judged THEN 'Not judged on a standby: run doctor on the primary.'
                       WHEN n = 0 THEN found
                       ELSE concat('Found: ', array_to_string(faults[:5], '; '),
                                   CASE WHEN n > 5 THEN format('; and %s more', n - 5) END, '. ', advice) END))
    FROM (SELECT * FROM ckpt.doctor_durability
          UNION ALL SELECT * FROM ckpt.doctor_replicas
          UNION ALL SELECT * FROM ckpt.doctor_transactions(long_transaction)
          UNION ALL SELECT * FROM ckpt.doctor_migrations
          UNION ALL SELECT * FROM ckpt.doctor_invariants
          UNION ALL SELECT * FROM ckpt.doctor_protection
          UNION ALL SELECT * FROM ckpt.doctor_setup
          UNION ALL SELECT * FROM ckpt.doctor_replication
          UNION ALL SELECT * FROM ckpt.doctor_growth(large_table)) AS checks
    CROSS JOIN LATERAL coalesce(cardinality(faults), 0) AS n
    -- A standby sees neither the primary's settings, nor its transactions, nor its statistics.
    CROSS JOIN LATERAL (SELECT NOT pg_is_in_recovery() OR n > 0
                               OR check_name NOT IN ('fsync', 'full_page_writes', 'synchronous_commit', 'replicas',
                                                     'long_transactions', 'prepared_transactions', 'autovacuum',
                                                     'dead_rows')) AS j (judged);
END;
COMMENT ON FUNCTION ckpt.doctor_checks(interval, bigint) IS 'private: the checks behind doctor';
REVOKE ALL ON FUNCTION ckpt.doctor_checks(interval, bigint) FROM PUBLIC;

CREATE FUNCTION ckpt.doctor(long_transaction interval DEFAULT '1 minute', large_table bigint DEFAULT 10737418240)
    RETURNS TABLE (check_name text, ok boolean, detail text)
    AS 'MODULE_PATHNAME', 'ckpt_doctor' LANGUAGE c VOLATILE ROWS 12;
COMMENT ON FUNCTION ckpt.doctor IS 'admin: checks the settings and the state that the guarantees rest on';

-- What every table, sequence and view gets: a place in dumps, and guards against writes that bypass the functions.
-- Every update script ends with this part, so it finds them itself, and can run any number of times.

DO $$
DECLARE
    private record;
BEGIN
    -- Only the new ones: the privileges on the others are now their users' to set.
    FOR private IN SELECT relation, relkind FROM ckpt.own_relations, pg_extension
                   WHERE extname = 'ckpt' AND relkind IN ('r', 'S') AND relname NOT IN ('lease_floor', 'lease_home')
                     AND (relation = ANY (extconfig)) IS NOT TRUE
                   ORDER BY relation
    LOOP
        PERFORM pg_extension_config_dump(private.relation, '');
        EXECUTE format('REVOKE ALL ON %s FROM PUBLIC', private.relation);
        -- They belong to a superuser even after a trusted install. These let the database's owner dump and restore.
        EXECUTE format('GRANT SELECT, %s ON %s TO pg_database_owner',
                       CASE private.relkind WHEN 'r' THEN 'INSERT' ELSE 'UPDATE' END, private.relation);
    END LOOP;
END $$;

-- The grant of a dropped role has no name to be dumped by.
SELECT pg_extension_config_dump('ckpt.grant_data',
    'WHERE grantee::pg_catalog.oid IN (SELECT oid FROM pg_catalog.pg_roles)');

CALL ckpt.enable_guards();
