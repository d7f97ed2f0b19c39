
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
