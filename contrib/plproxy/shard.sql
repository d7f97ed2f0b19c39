-- Run in every shard's database, and again after an update of ckpt. See docs/operating/sharding.md.
-- PL/Proxy can only SELECT, so each of ckpt's procedures on a key gets a function that calls it as the caller.

BEGIN;
SET LOCAL client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS ckpt CASCADE;
CREATE SCHEMA IF NOT EXISTS ckpt_shard;
GRANT USAGE ON SCHEMA ckpt_shard TO PUBLIC;

DO $$
DECLARE
    call record;
BEGIN
    FOR call IN
        SELECT proname, pg_get_function_identity_arguments(oid) AS arguments,
               (SELECT string_agg('$' || n, ', ' ORDER BY n) FROM generate_series(1, pronargs) AS n) AS passed
        FROM pg_proc
        WHERE pronamespace = 'ckpt'::regnamespace AND prokind = 'p' AND proargnames[1] IN ('key', 'entries')
    LOOP
        EXECUTE format('CREATE OR REPLACE FUNCTION ckpt_shard.%I(%s) RETURNS void LANGUAGE plpgsql AS %L',
                       call.proname, call.arguments,
                       format('BEGIN CALL ckpt.%I(%s); END', call.proname, call.passed));
    END LOOP;
END $$;
COMMIT;
