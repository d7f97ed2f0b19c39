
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

CREATE VIEW ckpt.doctor_tables AS
    SELECT c.oid::regclass::text AS name, c.oid, c.relkind, c.relowner, c.reloptions
    FROM pg_extension AS e JOIN pg_class AS c ON c.oid = ANY (e.extconfig)
    WHERE e.extname = 'ckpt';
COMMENT ON VIEW ckpt.doctor_tables IS 'private: the tables and the sequence that hold the catalog';
