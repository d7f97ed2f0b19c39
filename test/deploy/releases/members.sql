-- The installed version's routines and views, from its own catalog.
CREATE VIEW members AS
    SELECT classid, objid, coalesce(description ~ '^(private|superuser):', false) AS private
    FROM pg_depend LEFT JOIN pg_description ON (classoid, objoid, pg_description.objsubid) = (classid, objid, 0)
    WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'ckpt');

CREATE VIEW routines AS
    SELECT oid, proname, prokind, prolang, prosrc, proisstrict, proargtypes, prorettype, private
    FROM members JOIN pg_proc ON classid = 'pg_proc'::regclass AND oid = objid;

CREATE VIEW public_views AS
    SELECT oid::regclass AS name FROM members JOIN pg_class ON classid = 'pg_class'::regclass AND oid = objid
    WHERE relkind = 'v' AND NOT private;
