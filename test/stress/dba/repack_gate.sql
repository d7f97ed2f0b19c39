-- Stops pg_repack once it has copied a table, for as long as another session holds the advisory lock whose number
-- is the table's OID. What is written from then on reaches the copy only through pg_repack's row trigger.
CREATE FUNCTION public.repack_gate() RETURNS event_trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(substring(current_query() FROM ' ON repack\.table_(\d+) ')::bigint);
END $$;

CREATE EVENT TRIGGER repack_gate ON ddl_command_start WHEN TAG IN ('CREATE INDEX') EXECUTE FUNCTION public.repack_gate();

CREATE VIEW public.held_repack AS
    SELECT objid::regclass AS copied FROM pg_locks WHERE locktype = 'advisory' AND classid = 0 AND objsubid = 1 AND NOT granted;
