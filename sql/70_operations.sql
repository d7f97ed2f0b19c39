
-- Monitoring and retention

-- Apart from the view, which update scripts replace: they leave the privileges as they find them.
GRANT SELECT ON ckpt.status TO PUBLIC;

CREATE FUNCTION ckpt.prune(older_than interval, keep_last bigint DEFAULT 10, max_rows bigint DEFAULT 10000)
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'ckpt_prune' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.prune IS 'admin: removes old commits, revisions, cuts, events, items and manifests; call until it returns 0';

CREATE FUNCTION ckpt.doctor(long_transaction interval DEFAULT '1 minute', large_table bigint DEFAULT 10737418240)
    RETURNS TABLE (check_name text, ok boolean, detail text)
    AS 'MODULE_PATHNAME', 'ckpt_doctor' LANGUAGE c VOLATILE ROWS 12;
COMMENT ON FUNCTION ckpt.doctor IS 'admin: checks the settings and the state that the guarantees rest on';
