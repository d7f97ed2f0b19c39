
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
