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

-- The triggers that keep SQL and subscriptions from going round the functions.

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

-- firing is as in pg_trigger.tgenabled. A subscription fires only the row triggers that are 'A' (always) or 'R' (replica).
CREATE VIEW ckpt.guards (relation, name, timing, each, function, firing) AS
    SELECT r.relation, g.name, g.timing, g.each, g.function, g.firing::"char"
    FROM ckpt.own_relations AS r
    JOIN (VALUES ('r', NULL, 'guard_table', 'BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE', 'STATEMENT', 'guard_table', 'A'),
                 ('r', NULL, 'guard_replica', 'AFTER INSERT OR UPDATE OR DELETE', 'ROW', 'guard_replica', 'R'),
                 ('r', 'grant_data', 'localize_row', 'BEFORE INSERT OR UPDATE OR DELETE', 'ROW', 'localize_row', 'R'),
                 ('r', 'migration_data', 'localize_row', 'BEFORE INSERT OR UPDATE', 'ROW', 'localize_row', 'R'),
                 ('r', 'migration_data', 'pin_restored_step', 'BEFORE INSERT', 'ROW', 'pin_restored_step', 'O'),
                 -- The first keeps PostgreSQL from passing the write on to the table. The second fires without a row too.
                 ('v', NULL, 'guard_view', 'INSTEAD OF INSERT OR UPDATE OR DELETE', 'ROW', 'guard_view', 'O'),
                 ('v', NULL, 'guard_statement', 'BEFORE INSERT OR UPDATE OR DELETE', 'STATEMENT', 'guard_view', 'O'))
        AS g (relkind, relname, name, timing, each, function, firing)
        ON g.relkind = r.relkind::text AND coalesce(g.relname = r.relname, true);
COMMENT ON VIEW ckpt.guards IS 'private: the triggers that each table and view should have';

CREATE PROCEDURE ckpt.enable_guards() LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    guard record;
BEGIN
    FOR guard IN SELECT g.*, t.tgenabled
                 FROM ckpt.guards AS g LEFT JOIN pg_trigger AS t ON t.tgrelid = g.relation AND t.tgname = g.name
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
COMMENT ON PROCEDURE ckpt.enable_guards() IS 'private: creates and enables the triggers of ckpt.guards';

CREATE PROCEDURE ckpt.convert_grantees() LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    definition CONSTANT text := pg_get_viewdef('ckpt.grants'::regclass);
BEGIN
    IF (SELECT atttypid FROM pg_attribute WHERE attrelid = 'ckpt.grant_data'::regclass AND attname = 'grantee')
        = 'regrole'::regtype
    THEN
        -- The view has to let go of the column, and cannot be dropped, as users' views may depend on it.
        CREATE OR REPLACE VIEW ckpt.grants AS SELECT * FROM ckpt.grants;
        ALTER TABLE ckpt.grant_data ALTER grantee TYPE ckpt.grantee;
        EXECUTE 'CREATE OR REPLACE VIEW ckpt.grants WITH (security_barrier) AS ' || definition;
    END IF;
END $$;
COMMENT ON PROCEDURE ckpt.convert_grantees() IS 'private: changes the grants of 0.1.0 from regrole to ckpt.grantee';

CREATE PROCEDURE ckpt.protect() LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    CALL ckpt.lock_catalog('{ckpt.grant_data, ckpt.grants}'::regclass[]);
    CALL ckpt.convert_grantees();
    CALL ckpt.enable_guards();
END $$;
COMMENT ON PROCEDURE ckpt.protect() IS 'superuser: puts back the triggers that guard the catalog, and readies it to subscribe';

REVOKE ALL ON PROCEDURE ckpt.enable_guards(), ckpt.convert_grantees(), ckpt.protect() FROM PUBLIC;

-- A connection keeps the library that it first loaded, and that of 0.1.0 cannot read converted grants. So while others
-- are connected they are left as they are. Only a subscriber needs them converted, and ckpt.protect() does it then.
DO $$
DECLARE
    -- Every view that this script replaces, and every table that it alters.
    altered CONSTANT regclass[] := '{ckpt.bookmarks, ckpt.doctor_broken_keys, ckpt.doctor_invariants,
                                     ckpt.doctor_protection, ckpt.status}';
BEGIN
    PERFORM pg_stat_clear_snapshot();
    IF EXISTS (SELECT FROM pg_stat_activity
               WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type <> 'autovacuum worker')
    THEN
        CALL ckpt.lock_catalog(altered);
    ELSE
        CALL ckpt.lock_catalog(altered || '{ckpt.grant_data, ckpt.grants}'::regclass[]);
        CALL ckpt.convert_grantees();
    END IF;
END $$;

CREATE OR REPLACE VIEW ckpt.bookmarks WITH (security_barrier) AS
    SELECT k.key, b.owner, b.schema_version,
           CASE WHEN b.enveloped THEN b.stored -> 'data' ELSE b.stored END AS data,
           b.stored, b.revision, b.written_at AS updated_at
    FROM ckpt.key_data AS k
    CROSS JOIN LATERAL (SELECT owner, schema_version, enveloped, stored, revision, written_at
                        FROM ckpt.bookmark_data WHERE key = k.key AND revision = k.bookmark_revision OFFSET 0) AS b
    WHERE k.has_bookmark AND ckpt.has_access(k.key, 'read'::text);

CREATE INDEX cut_data_epoch ON ckpt.cut_data (key, epoch);

COMMENT ON FUNCTION ckpt.prune(interval, bigint, bigint)
    IS 'admin: removes old commits, revisions, cuts, events, items and manifests; call until it returns 0';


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

-- Positions: sources, many cursors at once, and watermarks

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

CREATE FUNCTION ckpt.watermark_get(key text) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ckpt_watermark_get' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.watermark_get(text) IS 'the watermark of a key as last committed, or NULL';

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
    PRIMARY KEY (key, handle)
);
CREATE INDEX manifest_data_seq ON ckpt.manifest_data (key, seq);
CREATE INDEX manifest_data_standing ON ckpt.manifest_data (key, standing, seq);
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

CREATE FUNCTION ckpt.manifest_put(key text, manifest_id text, doc jsonb, kind text DEFAULT NULL,
                                  fencing_token numeric DEFAULT NULL, parent_id text DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'ckpt_manifest_put' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.manifest_put(text, text, jsonb, text, numeric, text)
    IS 'validates and stores the manifest of a backup or checkpoint: stored or replayed';

CREATE FUNCTION ckpt.manifest_report(key text, manifest_id text, ok boolean, tested_at timestamptz,
                                     detail text DEFAULT NULL) RETURNS void
    AS 'MODULE_PATHNAME', 'ckpt_manifest_report' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.manifest_report(text, text, boolean, timestamptz, text)
    IS 'records the outcome of a test restore; the latest test counts';

CREATE FUNCTION ckpt.manifest_latest(key text, verified boolean DEFAULT true)
    RETURNS TABLE (manifest_id text, kind text, doc jsonb)
    AS 'MODULE_PATHNAME', 'ckpt_manifest_latest' LANGUAGE c VOLATILE ROWS 1;
COMMENT ON FUNCTION ckpt.manifest_latest(text, boolean) IS 'the newest sound manifest, verified by default, or no row';

CREATE FUNCTION ckpt.manifest_lineage(key text, manifest_id text) RETURNS TABLE (manifest_id text, doc jsonb)
    AS 'MODULE_PATHNAME', 'ckpt_manifest_lineage' LANGUAGE c VOLATILE ROWS 10;
COMMENT ON FUNCTION ckpt.manifest_lineage(text, text) IS 'the manifests that a restore of this one needs, base first';

CREATE FUNCTION ckpt.manifest_expire(key text, older_than interval, keep_last bigint DEFAULT 1)
    RETURNS TABLE (manifest_id text, doc jsonb)
    AS 'MODULE_PATHNAME', 'ckpt_manifest_expire' LANGUAGE c VOLATILE ROWS 10;
COMMENT ON FUNCTION ckpt.manifest_expire(text, interval, bigint)
    IS 'admin: retires the old manifests that nothing kept needs, and returns them, newest first';

-- With a branch for each form of handle, a condition on manifest_id reaches the primary key.
CREATE VIEW ckpt.manifests WITH (security_barrier) AS
    SELECT key, manifest_id, seq, kind, parent_id,
           -- Tokens are small numbers, so a reader could try them all against the fingerprint.
           CASE WHEN NOT holds_token OR ckpt.has_access(key, 'write'::text) THEN fingerprint END AS fingerprint,
           CASE WHEN retired_at IS NOT NULL THEN 'retired' WHEN ok THEN 'verified' WHEN NOT ok THEN 'failed'
                ELSE 'stored' END AS state,
           stored_at, tested_at AS reported_at, detail, retired_at,
           (SELECT CASE WHEN holds_token THEN ckpt.redact(doc) ELSE doc END
            FROM ckpt.manifest_doc_data WHERE key = m.key AND seq = m.seq) AS doc
    FROM (SELECT key, handle AS manifest_id, seq, kind, parent_id, fingerprint, holds_token, ok, stored_at,
                 tested_at, detail, retired_at
          FROM ckpt.manifest_data WHERE handle >= ' '
          UNION ALL
          SELECT key, long_id, seq, kind, parent_id, fingerprint, holds_token, ok, stored_at,
                 tested_at, detail, retired_at
          FROM ckpt.manifest_data WHERE handle < ' ') AS m
    WHERE ckpt.has_access(key, 'read'::text);
COMMENT ON VIEW ckpt.manifests IS 'the manifests, retired ones too, with any token in their documents redacted';
GRANT SELECT ON ckpt.manifests TO PUBLIC;

-- Failed restores and retired checkpoint sets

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

-- Lookups: reads whose cost follows their answer, however long the key's history is
--
-- A view's security barrier keeps conditions on numeric columns from its index. These functions take their place.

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

CREATE FUNCTION ckpt.commit_range(key text, from_id numeric, to_id numeric)
    RETURNS TABLE (key text, checkpoint_id numeric, participant_id numeric, payload bytea)
    AS 'MODULE_PATHNAME', 'ckpt_commit_range' LANGUAGE c VOLATILE ROWS 100;
COMMENT ON FUNCTION ckpt.commit_range(text, numeric, numeric)
    IS 'the committed entries from one checkpoint to another, both included, in order';

-- For whoever is on call

CREATE PROCEDURE ckpt.key_pause(key text, timeout interval DEFAULT NULL)
    AS 'MODULE_PATHNAME', 'ckpt_key_pause' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.key_pause(text, interval)
    IS 'admin: waits for open writes, then refuses writes and takeovers with KP008';

CREATE PROCEDURE ckpt.key_resume(key text)
    AS 'MODULE_PATHNAME', 'ckpt_key_resume' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.key_resume(text) IS 'admin: ends a pause, or starts a dropped key anew';

CREATE PROCEDURE ckpt.key_drop(key text)
    AS 'MODULE_PATHNAME', 'ckpt_key_drop' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.key_drop(text) IS 'admin: retires a pipeline: removes its state, and leaves its key paused';

CREATE PROCEDURE ckpt.cursor_skip(key text, expected numeric, checkpoint_id numeric)
    AS 'MODULE_PATHNAME', 'ckpt_cursor_skip' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.cursor_skip(text, numeric, numeric) IS 'admin: moves a cursor forwards, past what is not to be loaded';

CREATE PROCEDURE ckpt.source_reset(key text, source text)
    AS 'MODULE_PATHNAME', 'ckpt_source_reset' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.source_reset(text, text) IS 'admin: sets a key''s source, or none, and voids its token';

CREATE PROCEDURE ckpt.item_forget(key text, item text)
    AS 'MODULE_PATHNAME', 'ckpt_item_forget' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.item_forget(text, text) IS 'admin: lets an item be claimed again';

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
    SELECT key, catalog, latest_restorable
    FROM (SELECT key, 'manifests'::text,
                 (SELECT coalesce(long_id, handle) FROM ckpt.manifest_data WHERE key = k.key AND standing = 'proven'
                  ORDER BY seq DESC LIMIT 1)
          FROM with_manifests AS k
          UNION ALL
          SELECT key, 'sets',
                 (SELECT checkpoint_set_id FROM ckpt.set_data WHERE key = k.key AND restorable
                  ORDER BY created_at DESC, generation DESC LIMIT 1)
          FROM with_sets AS k) AS backups (key, catalog, latest_restorable)
    WHERE CASE WHEN key IS NOT NULL THEN ckpt.has_access(key, 'read'::text) END;
COMMENT ON VIEW ckpt.backup_status IS 'each key that has or had manifests or sets, and the newest that is proven to restore';
GRANT SELECT ON ckpt.backup_status TO PUBLIC;

-- The letters of fence_source and the sign of fence are explained at key_data.
CREATE OR REPLACE VIEW ckpt.status WITH (security_barrier) AS
    SELECT k.key, k.holder, l.expires_at AS lease_expires_at,
           coalesce(l.expires_at > clock_timestamp(), false) AS lease_live,
           k.cursor_id AS checkpoint_id,
           CASE WHEN k.has_bookmark THEN k.bookmark_revision END AS bookmark_revision,
           k.chain_length, k.last_write_at, k.last_moved_at,
           s.source, k.fence_source IN ('N', 'O', 'L', 'V') AS paused
    FROM ckpt.key_data AS k
    LEFT JOIN (SELECT key, token, max(expires_at) AS expires_at FROM ckpt.lease_data GROUP BY key, token) AS l
        ON l.key = k.key AND l.token = abs(k.fence) AND k.holder IS NOT NULL
    LEFT JOIN ckpt.source_data AS s ON s.key = k.key
    WHERE k.fence_source NOT IN ('0', '1', '2', '3') AND ckpt.has_access(k.key, 'read'::text);
COMMENT ON VIEW ckpt.status IS 'a row per key: its lease, positions and source, when it last wrote and moved, and whether it is paused';

-- The checks of doctor() for vacuum and table sizes.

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
           format('The limit is %s. Schedule prune, or keep less: give items a ttl, and retire backups with '
                  'manifest_expire and set_retire. Chains, aborts and retired ids are never pruned. If a table is '
                  'meant to be this large, pass a greater large_table.', pg_size_pretty(large_table)),
           (SELECT format('The largest table, %s, takes %s.', name, pg_size_pretty(size)) FROM t
            ORDER BY size DESC, name LIMIT 1);
END;
COMMENT ON FUNCTION ckpt.doctor_growth(bigint) IS 'private: doctor''s checks of vacuum and table sizes';

-- The invariants that doctor() checks. A fault may name a key, but never a token. The columns fence and fence_source
-- are explained at key_data.

CREATE OR REPLACE VIEW ckpt.doctor_broken_keys (key, fault) AS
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

CREATE VIEW ckpt.doctor_broken_backups (key, fault) AS
    SELECT m.key, format('manifest %s %s', to_json(coalesce(m.long_id, m.handle)), fault)
    FROM ckpt.manifest_data AS m
    LEFT JOIN ckpt.manifest_data AS parent ON parent.key = m.key AND parent.seq = m.parent_seq
    LEFT JOIN ckpt.manifest_doc_data AS doc ON doc.key = m.key AND doc.seq = m.seq
    CROSS JOIN LATERAL (SELECT CASE
        WHEN m.retired_at IS NULL AND m.parent_id IS DISTINCT FROM coalesce(parent.long_id, parent.handle)
            THEN 'has lost its parent'
        WHEN m.retired_at IS NULL AND parent.retired_at IS NOT NULL THEN 'needs a retired one'
        -- prune removes the documents that are marked as retired.
        WHEN m.retired_at IS NULL AND (doc.key IS NULL OR doc.retired_at IS NOT NULL) THEN 'has lost its document'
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
    SELECT key, format('set %s is both registered and retired', to_json(checkpoint_set_id))
    FROM ckpt.set_data JOIN ckpt.retired_set_data USING (key, checkpoint_set_id)
    UNION ALL
    SELECT key, format('checkpoint %s has a verification that was withdrawn', to_json(checkpoint_id))
    FROM ckpt.withdrawal_data JOIN ckpt.member_data USING (key, checkpoint_id)
    WHERE verified_millis <= through_millis;
COMMENT ON VIEW ckpt.doctor_broken_backups IS 'private: the keys whose manifests or sets contradict each other';

-- The checks of doctor() that the rows are sound, and that only the functions reach them.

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
                 ORDER BY key),
           'It was reset, or left out of a restore or of logical replication, so a token could be issued twice. '
           'Stop the writers and call leases_revoke.',
           'The sequence behind lease tokens is not below any of them.';
COMMENT ON VIEW ckpt.doctor_invariants IS 'private: doctor''s checks of the catalog''s own invariants';

CREATE OR REPLACE VIEW ckpt.doctor_protection (check_name, faults, advice, found) AS
    SELECT 'guard_triggers',
           ARRAY(SELECT format('trigger %s on %s %s', g.name, g.relation,
                               CASE WHEN t.tgenabled = 'O' THEN 'does not fire for a subscription'
                                    ELSE 'is disabled or missing' END)
                 FROM ckpt.guards AS g LEFT JOIN pg_trigger AS t ON t.tgrelid = g.relation AND t.tgname = g.name
                 WHERE t.tgenabled IS DISTINCT FROM g.firing AND t.tgenabled IS DISTINCT FROM 'A'
                   -- A restore with --disable-triggers leaves them all as 'O', which only a subscription gets round.
                   AND (t.tgenabled IS DISTINCT FROM 'O'
                        OR EXISTS (SELECT FROM pg_subscription_rel)
                        OR EXISTS (SELECT FROM pg_auth_members WHERE roleid = to_regrole('pg_create_subscription')))
                 ORDER BY 1),
           'SQL or a subscription can write there without passing a fence. As a superuser, CALL ckpt.protect().',
           'Every private table and every view refuses writes that bypass the functions.'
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

-- The checks of doctor() for what a DBA can change. Those that need the library's own list of columns and indexes are
-- in src/admin/doctor.c.

-- A reader needs the reads, and the two functions that the views call. A writer needs every public function but those
-- for admins.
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
                                       'manifest_latest', 'manifest_lineage', 'set_latest_restorable', 'watermark_get')
                        THEN '{read,write,admin}'::text[]
                    WHEN purpose ~ '^admin' OR p.proname IN ('grant_access', 'revoke_access') THEN '{admin}'
                    ELSE '{write,admin}' END
        FROM pg_extension AS e
        JOIN pg_depend AS d ON d.refclassid = 'pg_extension'::regclass AND d.refobjid = e.oid AND d.deptype = 'e'
        JOIN pg_proc AS p ON d.classid = 'pg_proc'::regclass AND p.oid = d.objid
        CROSS JOIN obj_description(p.oid, 'pg_proc') AS purpose
        WHERE e.extname = 'ckpt' AND purpose !~ '^(private|superuser):'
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
           ARRAY(SELECT relation || ' is unlogged' FROM ckpt.own_relations JOIN pg_class ON oid = relation
                 WHERE relpersistence <> 'p' ORDER BY 1),
           'A crash empties it, and no standby has it. As a superuser, run ALTER TABLE or ALTER SEQUENCE ... SET LOGGED.',
           'Every table and sequence is written to the WAL.'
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
                 UNION ALL
                 SELECT format('subscription %s cannot take grants by role name', name)
                 FROM subscription, pg_attribute
                 WHERE attrelid = 'ckpt.grant_data'::regclass AND atttypid = 'regrole'::regtype
                 ORDER BY 1),
           'The catalog here is not a whole copy. As a superuser, CALL ckpt.protect(), own the subscription, and '
           'refresh it from a publication of all of schema ckpt.',
           coalesce('Subscription ' || (SELECT string_agg(name, ', ' ORDER BY name) FROM subscription) ||
                    ' writes the catalog. Let no worker in until it is dropped and leases_revoke has run.',
                    'No subscription writes the catalog.');
COMMENT ON VIEW ckpt.doctor_replication IS 'private: doctor''s checks of publications and subscriptions';

-- Gathers the checks into an array of {check_name, ok, detail}. doctor() calls this, as the tables' owner, once the
-- caller has passed the gate. That owner is a superuser, so every body on the way is bound when it is created, and
-- every call into schema ckpt has exactly the declared types: neither search_path nor an overload can redirect it.

CREATE OR REPLACE FUNCTION ckpt.doctor_checks(long_transaction interval, large_table bigint) RETURNS jsonb
    LANGUAGE sql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    -- Otherwise a transaction keeps seeing the backends of its first look.
    SELECT pg_stat_clear_snapshot();

    SELECT jsonb_agg(jsonb_build_object(
        'check_name', check_name,
        'ok', n = 0,
        'detail', CASE WHEN n = 0 THEN found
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
    CROSS JOIN LATERAL coalesce(cardinality(faults), 0) AS n;
END;
COMMENT ON FUNCTION ckpt.doctor_checks(interval, bigint) IS 'private: the checks behind doctor';

-- What every table, sequence and view gets: a place in dumps, and guards against writes that bypass the functions.
-- Every update script ends with this part, so it finds them itself, and can run any number of times.

DO $$
DECLARE
    private record;
BEGIN
    -- Only the new ones: the privileges on the others are now their users' to set.
    FOR private IN SELECT relation, relkind FROM ckpt.own_relations, pg_extension
                   WHERE extname = 'ckpt' AND relkind IN ('r', 'S') AND (relation = ANY (extconfig)) IS NOT TRUE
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
