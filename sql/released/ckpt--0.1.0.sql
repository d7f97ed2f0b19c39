\echo Use "CREATE EXTENSION ckpt CASCADE" to load this file. \quit

-- This script runs as a superuser, and whoever installs it may own schema ckpt and have filled it with
-- overloads. So nothing is looked up there unless it is qualified.
SET LOCAL search_path = pg_catalog, pg_temp;

-- The C code reads the tables as heaps.
SET LOCAL default_table_access_method = heap;

GRANT USAGE ON SCHEMA ckpt TO PUBLIC;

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

-- Access
--
-- The tables named *_data are private. The C code reads and writes them directly, so their triggers
-- fire for SQL alone, and src/catalog/tables.h must list the same columns in the same order.

CREATE TABLE ckpt.grant_data (
    prefix  text COLLATE "C" NOT NULL,
    grantee regrole NOT NULL,
    level   text NOT NULL,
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
COMMENT ON PROCEDURE ckpt.revoke_access IS 'takes away a role''s grant on exactly this prefix';

CREATE VIEW ckpt.grants WITH (security_barrier) AS
    SELECT r.rolname::text AS role_name, g.level, g.prefix
    FROM ckpt.grant_data AS g JOIN pg_roles AS r ON r.oid = g.grantee
    WHERE ckpt.has_access(g.prefix, 'admin');
COMMENT ON VIEW ckpt.grants IS 'the grants on prefixes that the caller administers';
GRANT SELECT ON ckpt.grants TO PUBLIC;

-- Fences and leases

-- Every write on a key updates its row here, which is what orders writers and takeovers.
CREATE TABLE ckpt.key_data (
    key               text COLLATE "C" PRIMARY KEY,
    fence_source      "char" NOT NULL, -- n: no fence, o: outside token, l: lease token, v: voided lease token
    fence             numeric,
    holder            text,            -- NULL once the lease has ended
    cursor_id         numeric,
    cursor_token      numeric,
    cursor_from       numeric,         -- with cursor_digest, the last cursor_advance, to recognise its retry
    cursor_digest     bytea,
    cursor_peak       numeric,         -- the highest that the cursor has ever been
    cursor_updated_at timestamptz,
    namespace         jsonb,
    bookmark_revision bigint NOT NULL, -- the last one used, also by a delete
    has_bookmark      boolean NOT NULL,
    bookmark_tid      tid,             -- a hint: where that revision was written. A restore or VACUUM FULL moves it
    chain_length      bigint NOT NULL,
    last_write_at     timestamptz,
    last_moved_at     timestamptz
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
COMMENT ON PROCEDURE ckpt.leases_revoke IS 'admin, after lost commits: voids every lease and skips tokens ahead';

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

CREATE FUNCTION ckpt.cursor_get(key text) RETURNS TABLE (checkpoint_id numeric, fencing_token numeric)
    AS 'MODULE_PATHNAME', 'ckpt_cursor_get' LANGUAGE c VOLATILE ROWS 1;
COMMENT ON FUNCTION ckpt.cursor_get IS 'the cursor of a key as last committed, or no row';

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

-- A step is kept by name, because a regprocedure column blocks pg_upgrade. pinned_oid and pinned_owner stop
-- another role's function from taking over that name.
CREATE TABLE ckpt.migration_data (
    owner        text COLLATE "C" NOT NULL,
    from_version bigint NOT NULL,
    step_schema  text NOT NULL,
    step_name    text NOT NULL,
    pinned_oid   oid,
    pinned_owner text,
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

CREATE VIEW ckpt.bookmarks WITH (security_barrier) AS
    SELECT k.key, b.owner, b.schema_version,
           CASE WHEN b.enveloped THEN b.stored -> 'data' ELSE b.stored END AS data,
           b.stored, b.revision, b.written_at AS updated_at
    FROM ckpt.key_data AS k
    JOIN ckpt.bookmark_data AS b ON b.key = k.key AND b.revision = k.bookmark_revision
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

-- Monitoring and retention

CREATE VIEW ckpt.status WITH (security_barrier) AS
    SELECT k.key, k.holder, l.expires_at AS lease_expires_at,
           coalesce(l.expires_at > clock_timestamp(), false) AS lease_live,
           k.cursor_id AS checkpoint_id,
           CASE WHEN k.has_bookmark THEN k.bookmark_revision END AS bookmark_revision,
           k.chain_length, k.last_write_at, k.last_moved_at
    FROM ckpt.key_data AS k
    LEFT JOIN (SELECT key, token, max(expires_at) AS expires_at FROM ckpt.lease_data GROUP BY key, token) AS l
        ON l.key = k.key AND l.token = k.fence AND k.holder IS NOT NULL
    WHERE ckpt.has_access(k.key, 'read');
COMMENT ON VIEW ckpt.status IS 'a row per key: its lease, its positions, and when it last wrote and last moved';
GRANT SELECT ON ckpt.status TO PUBLIC;

CREATE FUNCTION ckpt.prune(older_than interval, keep_last bigint DEFAULT 10, max_rows bigint DEFAULT 10000)
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'ckpt_prune' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.prune IS 'admin: removes old commits, bookmark revisions and cuts; call until it returns 0';

CREATE FUNCTION ckpt.doctor(long_transaction interval DEFAULT '1 minute', large_table bigint DEFAULT 10737418240)
    RETURNS TABLE (check_name text, ok boolean, detail text)
    AS 'MODULE_PATHNAME', 'ckpt_doctor' LANGUAGE c VOLATILE ROWS 12;
COMMENT ON FUNCTION ckpt.doctor IS 'admin: checks the settings and the state that the guarantees rest on';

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
           'A failover can lose commits, which voids the fences. Name a standby in synchronous_standby_names and '
           'keep synchronous_commit at on or remote_apply, or after each failover stop the writers, call '
           'leases_revoke, and give every key a new lease or a higher outside token.',
           CASE WHEN pg_is_in_recovery() THEN 'Not judged on a standby: run doctor on the primary.'
                WHEN count(*) = 0 THEN 'No standby is attached.'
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
           CASE WHEN pg_is_in_recovery() THEN 'Not judged on a standby: run doctor on the primary.'
                ELSE 'No prepared transaction holds a fence.' END;
END;
COMMENT ON FUNCTION ckpt.doctor_transactions(interval) IS 'private: doctor''s checks for transactions that hold a fence';
REVOKE ALL ON FUNCTION ckpt.doctor_transactions(interval) FROM PUBLIC;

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

CREATE VIEW ckpt.doctor_broken_keys (key, fault) AS
    SELECT key, 'the cursor is above its recorded peak' FROM ckpt.key_data WHERE cursor_id > coalesce(cursor_peak, 0)
    UNION
    SELECT key, 'the cursor''s token is above the fence' FROM ckpt.key_data WHERE cursor_token > fence
    UNION
    SELECT key, 'the lease has no expiry'
    FROM ckpt.key_data AS k
    WHERE holder IS NOT NULL AND NOT EXISTS (SELECT FROM ckpt.lease_data WHERE key = k.key AND token = k.fence)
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

CREATE VIEW ckpt.doctor_invariants (check_name, faults, advice, found) AS
    SELECT 'catalog_invariants',
           ARRAY(SELECT format('key %s: %s', to_json(key), fault) FROM ckpt.doctor_broken_keys ORDER BY key, fault),
           'The private tables were edited or partly restored. Stop the writers of these keys, and restore all of '
           'the tables from one backup.',
           format('The rows of every key agree with each other (%s in all).', (SELECT count(*) FROM ckpt.key_data))
    UNION ALL
    SELECT 'lease_serial',
           ARRAY(SELECT format('sequence %s is behind the lease token of key %s', s.tableoid::regclass, to_json(key))
                 FROM ckpt.key_data CROSS JOIN ckpt.lease_serial AS s
                 WHERE fence_source IN ('l', 'v') AND fence % 281474976710656 > s.last_value - (NOT s.is_called)::integer
                 ORDER BY key),
           'It was reset, or left out of a restore, so a token could be issued twice. Stop the writers and call '
           'leases_revoke, with a greater skip if this check still fails.',
           'The sequence behind lease tokens is not below any of them.';
COMMENT ON VIEW ckpt.doctor_invariants IS 'private: doctor''s checks of the catalog''s own invariants';

CREATE VIEW ckpt.doctor_tables AS
    SELECT c.oid::regclass::text AS name, c.oid, c.relkind, c.relowner, c.reloptions
    FROM pg_extension AS e JOIN pg_class AS c ON c.oid = ANY (e.extconfig)
    WHERE e.extname = 'ckpt';
COMMENT ON VIEW ckpt.doctor_tables IS 'private: the tables and the sequence that hold the catalog';

CREATE VIEW ckpt.doctor_protection (check_name, faults, advice, found) AS
    SELECT 'guard_triggers',
           ARRAY(SELECT format('trigger %s on %s is disabled or missing', guard, name)
                 FROM ckpt.doctor_tables AS t CROSS JOIN (VALUES ('guard_table'), ('pin_restored_step')) AS g (guard)
                 WHERE relkind = 'r' AND (guard = 'guard_table' OR t.oid = 'ckpt.migration_data'::regclass)
                   AND NOT EXISTS (SELECT FROM pg_trigger
                                   WHERE tgrelid = t.oid AND tgname = guard AND tgenabled IN ('O', 'A'))
                 ORDER BY 1),
           'SQL can write there without passing a fence. As a superuser, run ALTER TABLE ... ENABLE TRIGGER ALL.',
           'Every private table refuses writes that bypass the functions.'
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
           format('The limit is %s. Schedule prune, or keep less. Chains, sets and aborts are never pruned: if they '
                  'are meant to be this large, pass a greater large_table.', pg_size_pretty(large_table)),
           (SELECT format('The largest table, %s, takes %s.', name, pg_size_pretty(size)) FROM t
            ORDER BY size DESC, name LIMIT 1);
END;
COMMENT ON FUNCTION ckpt.doctor_growth(bigint) IS 'private: doctor''s checks of vacuum and table sizes';
REVOKE ALL ON FUNCTION ckpt.doctor_growth(bigint) FROM PUBLIC;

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
          UNION ALL SELECT * FROM ckpt.doctor_growth(large_table)) AS checks
    CROSS JOIN LATERAL coalesce(cardinality(faults), 0) AS n;
END;
COMMENT ON FUNCTION ckpt.doctor_checks(interval, bigint) IS 'private: the checks behind doctor';
REVOKE ALL ON FUNCTION ckpt.doctor_checks(interval, bigint) FROM PUBLIC;

-- What every private table gets: a place in dumps, and a guard against writes that bypass the functions.

CREATE FUNCTION ckpt.guard_table() RETURNS trigger
    AS 'MODULE_PATHNAME', 'ckpt_guard_table' LANGUAGE c;
COMMENT ON FUNCTION ckpt.guard_table IS 'private: refuses SQL writes to the catalog''s tables, but for a restore';
REVOKE ALL ON FUNCTION ckpt.guard_table FROM PUBLIC;

DO $$
DECLARE
    private regclass;
BEGIN
    FOREACH private IN ARRAY ARRAY[
        'ckpt.grant_data', 'ckpt.key_data', 'ckpt.lease_data', 'ckpt.commit_data', 'ckpt.entry_data',
        'ckpt.abort_data', 'ckpt.bookmark_data', 'ckpt.migration_data', 'ckpt.chain_data', 'ckpt.set_data',
        'ckpt.member_data', 'ckpt.cut_data']::regclass[]
    LOOP
        PERFORM pg_extension_config_dump(private, '');
        EXECUTE format('REVOKE ALL ON %s FROM PUBLIC', private);
        -- The tables belong to a superuser even after a trusted install. These let the owner dump and restore.
        EXECUTE format('GRANT SELECT, INSERT ON %s TO pg_database_owner', private);
        EXECUTE format('CREATE TRIGGER guard_table BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %s '
                       'FOR EACH STATEMENT EXECUTE FUNCTION ckpt.guard_table()', private);
    END LOOP;
END $$;

-- The grant of a dropped role would be dumped as a bare OID, which is someone else's in another cluster.
SELECT pg_extension_config_dump('ckpt.grant_data',
    'WHERE grantee::pg_catalog.oid IN (SELECT oid FROM pg_catalog.pg_roles)');

SELECT pg_extension_config_dump('ckpt.lease_serial', '');
REVOKE ALL ON SEQUENCE ckpt.lease_serial FROM PUBLIC;
GRANT SELECT, UPDATE ON SEQUENCE ckpt.lease_serial TO pg_database_owner;
