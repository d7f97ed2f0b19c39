-- Run as a superuser in every shard's database, with the psql variables shard_number (from 0) and shard_count.
-- Run it again after an update of ckpt or a restore. See docs/operating/sharding.md.

\if :{?shard_number}
\else
    \set shard_number -1
\endif
\if :{?shard_count}
\else
    \set shard_count 0
\endif

BEGIN;
SET LOCAL client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS ckpt CASCADE;
CREATE SCHEMA IF NOT EXISTS ckpt_shard;
GRANT USAGE ON SCHEMA ckpt_shard TO PUBLIC;
SET LOCAL search_path = ckpt_shard;
\ir common.sql

-- On a wrong shard, a key would start a second copy of itself, which the fence of the first does not guard.
CREATE OR REPLACE FUNCTION ckpt_shard.refuse_foreign_key() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    home integer := ckpt_shard.key_hash(NEW.key) % TG_ARGV[1]::integer;
BEGIN
    IF home <> TG_ARGV[0]::integer THEN
        RAISE invalid_parameter_value USING CONSTRAINT = NEW.key,
            MESSAGE = format('key %s belongs on shard %s, and this is shard %s', to_json(NEW.key), home, TG_ARGV[0]),
            HINT = 'Connect to that shard.';
    END IF;
    RETURN NULL;
END $$;

SET LOCAL ckpt_shard.number = :'shard_number';
SET LOCAL ckpt_shard.count = :'shard_count';
DO $$
DECLARE
    number integer := current_setting('ckpt_shard.number');
    shards integer := current_setting('ckpt_shard.count');
    stray text;
BEGIN
    IF shards NOT IN (1, 2, 4, 8, 16, 32, 64, 128, 256) OR number NOT BETWEEN 0 AND shards - 1 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'set the psql variable shard_count to a power of two up to 256, and shard_number to less',
            HINT = 'For the first of two shards: psql -v shard_number=0 -v shard_count=2';
    END IF;
    EXECUTE format('CREATE OR REPLACE TRIGGER own_keys AFTER INSERT ON ckpt.key_data FOR EACH ROW
                    EXECUTE FUNCTION ckpt_shard.refuse_foreign_key(%s, %s)', number, shards);
    SELECT key INTO stray FROM ckpt.status WHERE ckpt_shard.key_hash(key) % shards <> number LIMIT 1;
    IF FOUND THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('this database has the key %s, which is not one of shard %s', to_json(stray), number),
            HINT = 'Check the two variables. If they are right, a worker used a wrong shard: drop the key here.';
    END IF;
END $$;

-- PL/Proxy can only SELECT, so each of ckpt's procedures on a key gets a function that calls it as the caller.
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
