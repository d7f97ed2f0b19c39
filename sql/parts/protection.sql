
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
