\echo Use "ALTER EXTENSION ckpt UPDATE" to load this file. \quit

-- As in the install script, nothing is looked up in schema ckpt unless it is qualified.
SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL default_table_access_method = heap;

-- After a trusted install, the database's owner can rename the schema and make another of its name, or add objects of
-- their own to the extension. This script would then run their code as a superuser.
DO $$
DECLARE
    extension CONSTANT oid := (SELECT oid FROM pg_extension WHERE extname = 'ckpt');
    foreign_object text;
BEGIN
    -- The row lock holds a rename off until the update has ended.
    PERFORM FROM pg_namespace AS n JOIN pg_extension AS e ON e.extnamespace = n.oid
    WHERE e.oid = extension AND n.nspname = 'ckpt' FOR SHARE OF n;
    IF NOT FOUND THEN
        RAISE 'the schema of extension "ckpt" has been renamed'
            USING ERRCODE = '55000', HINT = 'Rename it back to ckpt, and update again.';
    END IF;

    SELECT pg_describe_object(d.classid, d.objid, 0) INTO foreign_object
    FROM pg_depend AS d
    JOIN pg_shdepend AS o ON (o.classid, o.objid, o.deptype) = (d.classid, d.objid, 'o')
    JOIN pg_database AS here ON here.oid = o.dbid AND here.datname = current_database()
    JOIN pg_roles AS r ON r.oid = o.refobjid
    WHERE d.refclassid = 'pg_extension'::regclass AND d.refobjid = extension AND d.deptype = 'e'
      AND NOT r.rolsuper AND r.oid <> (SELECT relowner FROM pg_class WHERE oid = 'ckpt.key_data'::regclass);
    IF FOUND THEN
        RAISE '% is in extension "ckpt", and does not belong to a superuser', foreign_object
            USING ERRCODE = '55000', HINT = 'If it was added, take it out with ALTER EXTENSION ckpt DROP. Else give it back.';
    END IF;
END $$;

DO $$
DECLARE
    relations CONSTANT regclass[] := ARRAY(SELECT relation FROM ckpt.own_relations WHERE relkind IN ('r', 'v'));
BEGIN
    CALL ckpt.lock_catalog(relations);
END $$;

-- A routine that gains arguments is dropped and created anew. end.sql gives it the privileges that users had set.
SELECT set_config('ckpt_update.privileges', coalesce(jsonb_agg(p), '[]')::text, true)
FROM (SELECT p.oid, p.proname, p.proacl::text
      FROM pg_proc AS p
      JOIN pg_depend AS d ON d.classid = 'pg_proc'::regclass AND d.objid = p.oid AND d.deptype = 'e'
      JOIN pg_extension AS e ON e.oid = d.refobjid AND e.extname = 'ckpt'
      WHERE p.proacl IS NOT NULL AND obj_description(p.oid, 'pg_proc') !~ '^private:') AS p;

ALTER TABLE ckpt.grant_data ADD legacy_reach boolean NOT NULL DEFAULT true;
ALTER TABLE ckpt.key_data ADD held_since timestamptz;
ALTER TABLE ckpt.migration_data ADD pinned_role oid;

DROP PROCEDURE ckpt.source_reset(text, text);

DROP PROCEDURE ckpt.kind_create(text, jsonb, jsonb, text, boolean);

ALTER TABLE ckpt.manifest_data
    ADD other_time timestamptz,
    ADD taken_at timestamptz GENERATED ALWAYS AS (coalesce(other_time, stored_at)) STORED,
    ADD tags jsonb,
    ADD files_key text COLLATE "C",
    ADD file_list bigint;

DROP FUNCTION ckpt.manifest_put(text, text, jsonb, text, numeric, text);

-- 0.2.0 left the grants as regrole if others were connected during its own update.
CALL ckpt.convert_grantees();
DROP PROCEDURE ckpt.convert_grantees();

ALTER VIEW ckpt.guards RENAME TO wanted_triggers;

CREATE FUNCTION ckpt.validation_report(kind text, doc jsonb) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_validation_report' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20;

COMMENT ON FUNCTION ckpt.validation_report IS 'the violations of a document, in JSON Schema''s "basic" output form';

COMMENT ON FUNCTION ckpt.assert_kind(jsonb, jsonb, jsonb, text, boolean, text) IS
    'the constraint of a kind that 0.2.0 made: assert_schema, with the kind''s name in the error';

CREATE FUNCTION ckpt.schema_lint(schema jsonb, refs jsonb DEFAULT NULL, draft text DEFAULT NULL, root text DEFAULT NULL)
    RETURNS TABLE (location text, severity text, code text, message text)
    AS 'MODULE_PATHNAME', 'ckpt_schema_lint' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 1000 ROWS 2;

COMMENT ON FUNCTION ckpt.schema_lint(jsonb, jsonb, text, text) IS
    'the checks that a JSON Schema''s author wrote and that would not run';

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

CREATE OR REPLACE VIEW ckpt.user_kinds AS
    SELECT format('%I.%I', n.nspname, t.typname) AS kind, d.schema, d.refs, d.draft, d.formats, d.validated, d.root
    FROM pg_type AS t
    JOIN pg_namespace AS n ON n.oid = t.typnamespace
    CROSS JOIN ckpt.stored_kind(t.oid) AS d
    WHERE t.typbasetype = 'jsonb'::regtype::oid AND NOT pg_is_other_temp_schema(n.oid);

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

COMMENT ON PROCEDURE ckpt.revoke_access IS 'takes away a role''s grants on this prefix and on narrower ones';

CREATE OR REPLACE VIEW ckpt.grants WITH (security_barrier) AS
    SELECT r.rolname::text AS role_name, g.level, g.prefix,
           g.legacy_reach AND g.prefix ~ '[A-Za-z0-9]$' AS legacy_reach
    FROM ckpt.grant_data AS g JOIN pg_roles AS r ON r.oid = g.grantee
    WHERE ckpt.has_access(g.prefix, 'admin'::text);

CREATE SEQUENCE ckpt.lease_lead;

COMMENT ON SEQUENCE ckpt.lease_lead IS 'private: how far leases_revoke has put the serials ahead of the clock';

CREATE UNLOGGED SEQUENCE ckpt.lease_floor;

COMMENT ON SEQUENCE ckpt.lease_floor IS 'private: the first serial since the last recovery or restore';

CREATE UNLOGGED SEQUENCE ckpt.lease_home;

COMMENT ON SEQUENCE ckpt.lease_home IS 'private: the OID of the database that lease_floor was set in';

REVOKE ALL ON SEQUENCE ckpt.lease_floor, ckpt.lease_home FROM PUBLIC;

CREATE FUNCTION ckpt.least_live_serial() RETURNS bigint
    LANGUAGE sql STABLE SECURITY DEFINER
RETURN CASE WHEN pg_is_in_recovery() THEN 0
            WHEN pg_sequence_last_value('ckpt.lease_home') = (SELECT oid::bigint FROM pg_database WHERE datname = current_database())
            THEN pg_sequence_last_value('ckpt.lease_floor') END;

COMMENT ON FUNCTION ckpt.least_live_serial() IS 'private: below this serial a lease has ended; NULL if all have';

COMMENT ON PROCEDURE ckpt.leases_revoke IS 'admin: voids every lease and skips tokens ahead';

CREATE TABLE ckpt.forgotten_data (
    key        text COLLATE "C" NOT NULL,
    through_id numeric NOT NULL,
    above_id   numeric NOT NULL,
    PRIMARY KEY (key, through_id, above_id)
);

COMMENT ON TABLE ckpt.forgotten_data IS 'private: the ranges of checkpoints whose record a rewind or a drop removed';

COMMENT ON FUNCTION ckpt.cursor_get IS 'the cursor of a key in the statement''s snapshot, or no row';

COMMENT ON FUNCTION ckpt.watermark_get(text) IS 'the watermark of a key in the statement''s snapshot, or NULL';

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

CREATE INDEX manifest_data_taken ON ckpt.manifest_data (key, standing, taken_at, seq);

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

CREATE FUNCTION ckpt.manifest_tag(key text, manifest_id text, tags jsonb) RETURNS void
    AS 'MODULE_PATHNAME', 'ckpt_manifest_tag' LANGUAGE c VOLATILE;

COMMENT ON FUNCTION ckpt.manifest_tag(text, text, jsonb) IS 'merges an object into a manifest''s tags; null removes one';

CREATE FUNCTION ckpt.manifest_at(key text, at timestamptz, verified boolean DEFAULT true)
    RETURNS TABLE (manifest_id text, kind text, doc jsonb)
    AS 'MODULE_PATHNAME', 'ckpt_manifest_at' LANGUAGE c VOLATILE ROWS 1;

COMMENT ON FUNCTION ckpt.manifest_at(text, timestamptz, boolean) IS 'as manifest_latest, among those taken by that time';

CREATE OR REPLACE VIEW ckpt.manifests WITH (security_barrier) AS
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

CREATE OR REPLACE FUNCTION ckpt.manifest_expire(key text, older_than interval, keep_last bigint DEFAULT 1)
    RETURNS TABLE (manifest_id text, doc jsonb)
    AS 'MODULE_PATHNAME', 'ckpt_manifest_expire' LANGUAGE c VOLATILE ROWS 10 SUPPORT ckpt.manifest_expire_support;

COMMENT ON FUNCTION ckpt.manifest_expire(text, interval, bigint)
    IS 'admin: retires what the rules "within" and "last" do not keep, and returns that, newest first';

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

CREATE OR REPLACE VIEW ckpt.backup_status WITH (security_barrier) AS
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

CREATE OR REPLACE VIEW ckpt.doctor_broken_backups (key, fault) AS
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

CREATE PROCEDURE ckpt.source_reset(key text, source text, keep_position boolean DEFAULT false)
    AS 'MODULE_PATHNAME', 'ckpt_source_reset' LANGUAGE c;

COMMENT ON PROCEDURE ckpt.source_reset(text, text, boolean) IS 'admin: sets a key''s source, or none, and voids its token';

COMMENT ON FUNCTION ckpt.prune(interval, bigint, bigint)
    IS 'admin: removes some old commits, revisions, cuts, events, items and manifests';

CREATE PROCEDURE ckpt.prune_all(older_than interval, keep_last bigint DEFAULT 10)
    AS 'MODULE_PATHNAME', 'ckpt_prune_all' LANGUAGE c;

COMMENT ON PROCEDURE ckpt.prune_all(interval, bigint) IS 'admin: prunes all that is old now, and commits as it goes';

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

CREATE OR REPLACE VIEW ckpt.status WITH (security_barrier) AS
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

CREATE FUNCTION ckpt.kafka_note(key text, fencing_token numeric, facts jsonb) RETURNS bigint
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN ckpt.bookmark_put_returning(key, 'ckpt.kafka', 1,
        coalesce((SELECT b.data FROM ckpt.bookmark_get(key, 'ckpt.kafka', 1) AS b), '{"leader_epoch": null}') || facts,
        fencing_token);
END $$;

COMMENT ON FUNCTION ckpt.kafka_note IS 'private: merges facts into the bookmark of a Kafka partition';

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

CREATE OR REPLACE VIEW ckpt.wanted_triggers (relation, name, timing, each, function, firing) AS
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

CREATE OR REPLACE PROCEDURE ckpt.enable_guards() LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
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

CREATE OR REPLACE PROCEDURE ckpt.protect() LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    CALL ckpt.lock_catalog('{}'::regclass[]);
    CALL ckpt.enable_guards();
END $$;

COMMENT ON PROCEDURE ckpt.protect() IS 'superuser: puts back the triggers that guard the catalog';

CREATE OR REPLACE VIEW ckpt.doctor_invariants (check_name, faults, advice, found) AS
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

CREATE OR REPLACE VIEW ckpt.doctor_protection (check_name, faults, advice, found) AS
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

CREATE OR REPLACE VIEW ckpt.doctor_replicas (check_name, faults, advice, found) AS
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

CREATE OR REPLACE FUNCTION ckpt.doctor_transactions(long_transaction interval)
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

CREATE OR REPLACE FUNCTION ckpt.doctor_growth(large_table bigint)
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

CREATE OR REPLACE VIEW ckpt.doctor_lost_rights (fault) AS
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

CREATE OR REPLACE VIEW ckpt.doctor_setup (check_name, faults, advice, found) AS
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

CREATE OR REPLACE VIEW ckpt.doctor_replication (check_name, faults, advice, found) AS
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

CREATE OR REPLACE FUNCTION ckpt.doctor_checks(long_transaction interval, large_table bigint) RETURNS jsonb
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


-- No history has ended, so every stored lease stays as it is.
SELECT setval('ckpt.lease_floor', 1), setval('ckpt.lease_home', oid::bigint)
FROM pg_database WHERE datname = current_database();

ALTER TABLE ckpt.migration_data DISABLE TRIGGER guard_table;
UPDATE ckpt.migration_data SET pinned_role = p.proowner
FROM pg_proc AS p JOIN pg_namespace AS n ON n.oid = p.pronamespace
WHERE (n.nspname::text, p.proname::text) = (step_schema, step_name)
  AND p.pronargs = 1 AND p.proargtypes[0] = 'jsonb'::regtype
  AND (p.oid = pinned_oid OR pg_get_userbyid(p.proowner)::text = pinned_owner);

-- What is still known of earlier rewinds.
INSERT INTO ckpt.forgotten_data
SELECT DISTINCT key, through_id, above_id
FROM ckpt.event_data,
     LATERAL (SELECT CASE event WHEN 'key_drop' THEN detail ->> 'checkpoint_id' WHEN 'cursor_rewind' THEN detail ->> 'from' END::numeric,
                     CASE event WHEN 'cursor_rewind' THEN detail ->> 'to' ELSE '0' END::numeric) AS r (through_id, above_id)
WHERE starts_with(key, 'ldb-c3-') AND above_id < through_id;

DROP FUNCTION ckpt.kind_definition(oid);

DO $$
DECLARE
    routine record;
    given record;
BEGIN
    FOR routine IN
        SELECT p.oid, p.oid::regprocedure AS signature, old.proacl::aclitem[]
        FROM jsonb_to_recordset(current_setting('ckpt_update.privileges')::jsonb) AS old (oid oid, proname name, proacl text)
        JOIN pg_proc AS p ON p.proname = old.proname AND p.oid <> old.oid
        JOIN pg_depend AS d ON d.classid = 'pg_proc'::regclass AND d.objid = p.oid AND d.deptype = 'e'
        JOIN pg_extension AS e ON e.oid = d.refobjid AND e.extname = 'ckpt'
    LOOP
        EXECUTE format('REVOKE ALL ON ROUTINE %s FROM PUBLIC', routine.signature);
        FOR given IN SELECT * FROM aclexplode(routine.proacl) LOOP
            EXECUTE format('GRANT EXECUTE ON ROUTINE %s TO %s %s', routine.signature,
                           coalesce(nullif(given.grantee, 0)::regrole::text, 'PUBLIC'),
                           CASE WHEN given.is_grantable THEN 'WITH GRANT OPTION' END);
        END LOOP;
        -- These are the users' own, and pg_dump leaves out what an extension's script has granted.
        DELETE FROM pg_init_privs WHERE classoid = 'pg_proc'::regclass AND objoid = routine.oid;
        DELETE FROM pg_shdepend
        WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
          AND classid = 'pg_proc'::regclass AND objid = routine.oid AND deptype = 'i';
    END LOOP;
END $$;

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
