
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
