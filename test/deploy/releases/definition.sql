-- A line for everything that defines the installed extension. An updated one must give the same as a fresh one.
WITH member AS (
    SELECT classid, objid, pg_describe_object(classid, objid, 0) AS name
    FROM pg_depend
    WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'ckpt')
), relation AS (
    SELECT name, c.* FROM member JOIN pg_class AS c ON classid = 'pg_class'::regclass AND c.oid = objid
), line (name, definition) AS (
    SELECT name, (SELECT description FROM pg_description WHERE (classoid, objoid, objsubid) = (classid, objid, 0))
    FROM member
    UNION ALL
    SELECT name, concat_ws(' ', CASE WHEN prokind <> 'a' THEN pg_get_functiondef(p.oid) END, proacl, a)
    FROM member JOIN pg_proc AS p ON classid = 'pg_proc'::regclass AND p.oid = objid
    LEFT JOIN pg_aggregate AS a ON aggfnoid = p.oid
    UNION ALL
    SELECT name, concat_ws(' ', relpersistence, reloptions, relacl, pg_get_viewdef(oid)) FROM relation
    UNION ALL
    -- The C code finds columns by number.
    SELECT name, concat_ws(' ', attnum, attname, format_type(atttypid, atttypmod), attcollation::regcollation,
                           attnotnull, attstorage, attacl, pg_get_expr(adbin, adrelid))
    FROM relation JOIN pg_attribute ON attrelid = relation.oid AND attnum > 0
    LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    UNION ALL
    SELECT name, pg_get_indexdef(indexrelid) FROM relation JOIN pg_index ON indrelid = oid
    UNION ALL
    SELECT name, pg_get_constraintdef(c.oid) FROM relation JOIN pg_constraint AS c ON conrelid = relation.oid
    UNION ALL
    SELECT name, concat_ws(' ', pg_get_triggerdef(t.oid), tgenabled)
    FROM relation JOIN pg_trigger AS t ON tgrelid = relation.oid
    UNION ALL
    SELECT name, (to_jsonb(s) - 'seqrelid')::text FROM relation JOIN pg_sequence AS s ON seqrelid = oid
    UNION ALL
    SELECT name, 'dumped ' || condition
    FROM pg_extension, unnest(extconfig, extcondition) AS d (dumped, condition) JOIN relation ON relation.oid = dumped
)
SELECT concat(name, ': ', regexp_replace(definition, '\s+', ' ', 'g')) FROM line ORDER BY 1;
