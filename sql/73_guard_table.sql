
CREATE FUNCTION ckpt.guard_table() RETURNS trigger
    AS 'MODULE_PATHNAME', 'ckpt_guard_table' LANGUAGE c;
COMMENT ON FUNCTION ckpt.guard_table IS 'private: refuses SQL writes to the catalog''s tables, but for a restore';
REVOKE ALL ON FUNCTION ckpt.guard_table FROM PUBLIC;
