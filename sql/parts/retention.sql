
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
