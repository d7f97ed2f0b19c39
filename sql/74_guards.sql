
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
