-- pg_repack numbers a table's changes from a sequence, which it drops at the end while it has the table locked. A
-- transaction that rolls back to a savepoint gives up its lock on the table, but not that on the sequence. If it
-- then writes again, the two deadlock, on any table. The run forbids every deadlock, so it supplies a sequence
-- that is never dropped.
CREATE SEQUENCE public.repack_ids;

CREATE FUNCTION public.use_repack_ids() RETURNS event_trigger LANGUAGE plpgsql AS $$
DECLARE
    log regclass := (SELECT objid FROM pg_event_trigger_ddl_commands()
                     WHERE object_type = 'table' AND object_identity ^@ 'repack.log_' LIMIT 1);
BEGIN
    IF log IS NOT NULL THEN
        EXECUTE format('ALTER TABLE %s ALTER id SET DEFAULT nextval(''public.repack_ids'')', log);
    END IF;
END $$;

CREATE EVENT TRIGGER use_repack_ids ON ddl_command_end WHEN TAG IN ('CREATE TABLE')
    EXECUTE FUNCTION public.use_repack_ids();
