-- What proxy.sql and shard.sql both do in their schema, which each has made the current one.

-- Not hashtext, which depends on the machine and which a client cannot compute. A NULL key goes to the first
-- shard, to be refused there with ckpt's own error.
CREATE OR REPLACE FUNCTION key_hash(key text) RETURNS integer LANGUAGE sql STABLE
RETURN coalesce(get_byte(sha256(convert_to(key, 'UTF8')), 0), 0);
COMMENT ON FUNCTION key_hash IS 'the first byte of the SHA-256 of a key';

-- Beside its earlier form, a call that has gained optional arguments would be ambiguous.
DO $$
DECLARE
    outdated regprocedure;
BEGIN
    FOR outdated IN
        SELECT ours.oid FROM pg_proc AS ours JOIN pg_proc AS theirs USING (proname)
        WHERE ours.pronamespace = current_schema::regnamespace AND theirs.pronamespace = 'ckpt'::regnamespace
        GROUP BY ours.oid HAVING bool_and(ours.proargtypes <> theirs.proargtypes)
    LOOP
        EXECUTE format('DROP ROUTINE %s', outdated);
    END LOOP;
END $$;
