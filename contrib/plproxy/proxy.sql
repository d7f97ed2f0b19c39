-- Run as a superuser in a database that holds nothing else, and again after an update of ckpt.
-- It makes schema ckpt_proxy, whose calls run on the shards of the server ckpt_shards. See docs/operating/sharding.md.

BEGIN READ WRITE;
SET LOCAL client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS plproxy;
CREATE EXTENSION IF NOT EXISTS ckpt CASCADE; -- for namespace_key and the signatures; its catalog stays empty
CREATE SCHEMA IF NOT EXISTS ckpt_proxy;
GRANT USAGE ON SCHEMA ckpt_proxy TO PUBLIC;
SET LOCAL search_path = ckpt_proxy;
\ir common.sql

-- A routed call commits on its shard at once. Rows written here would only seem to commit with it.
DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET default_transaction_read_only = on', current_database()); END $$;

-- Where a key lives

CREATE OR REPLACE VIEW ckpt_proxy.shards AS
    SELECT substring(option_name FROM '\d+')::integer AS shard, option_value AS conninfo
    FROM pg_foreign_server, pg_options_to_table(srvoptions)
    WHERE srvname = 'ckpt_shards' AND option_name ~ '^p(artition_)?\d+$';
COMMENT ON VIEW ckpt_proxy.shards IS 'the number and connection string of each shard';

CREATE OR REPLACE FUNCTION ckpt_proxy.shard_of(key text) RETURNS integer LANGUAGE sql STABLE STRICT
RETURN ckpt_proxy.key_hash(key) % (SELECT count(*) FROM ckpt_proxy.shards);
COMMENT ON FUNCTION ckpt_proxy.shard_of IS 'the number of the shard that holds a key';

-- A batch is never split, because each shard would commit its part by itself.
CREATE OR REPLACE FUNCTION ckpt_proxy.shard_of_keys(keys text[]) RETURNS integer LANGUAGE plpgsql STABLE AS $$
DECLARE
    shards integer[] := ARRAY(
        SELECT DISTINCT ckpt_proxy.key_hash(key) % (SELECT count(*) FROM ckpt_proxy.shards)
        FROM unnest(keys) AS key WHERE key IS NOT NULL ORDER BY 1);
BEGIN
    IF cardinality(shards) > 1 THEN
        RAISE feature_not_supported USING
            MESSAGE = format('the keys of this batch are on the shards %s, and must be on one', shards),
            HINT = 'All or nothing cannot span servers. Send one batch for each value of ckpt_proxy.shard_of(key).';
    END IF;
    RETURN coalesce(shards[1], 0);
END $$;
COMMENT ON FUNCTION ckpt_proxy.shard_of_keys IS 'the one shard that holds all these keys';

CREATE OR REPLACE FUNCTION ckpt_proxy.shard_of_entries(entries jsonb) RETURNS integer LANGUAGE sql STABLE
RETURN ckpt_proxy.shard_of_keys(
    ARRAY(SELECT key #>> '{}' FROM jsonb_path_query(entries, '$[*].key ? (@.type() == "string")') AS key));
COMMENT ON FUNCTION ckpt_proxy.shard_of_entries IS 'the one shard that holds all the keys of a bookmark_put_batch';

-- Calls on one key, with the signatures that they have in schema ckpt

DO $$
DECLARE
    call record;
BEGIN
    FOR call IN
        SELECT p.proname, obj_description(p.oid, 'pg_proc') AS comment,
               -- A shard knows only its own manifests, and would condemn a file that another shard's needs.
               CASE p.proname WHEN 'manifest_put' THEN 'ckpt_proxy.shard_of_keys(ARRAY[$1, $9])' ELSE route.hash END AS hash,
               pg_get_function_arguments(p.oid) AS arguments,
               CASE p.prokind WHEN 'p' THEN 'PROCEDURE' ELSE 'FUNCTION' END AS kind,
               CASE p.prokind WHEN 'p' THEN 'ckpt_shard' ELSE 'ckpt' END AS remote_schema,
               coalesce('RETURNS ' || pg_get_function_result(p.oid), '') AS result,
               -- PL/Proxy sends a time as text, and the shard must not read 3 April as 4 March.
               CASE WHEN 'timestamptz'::regtype = ANY (p.proargtypes) THEN 'SET DateStyle = ISO' END AS settings
        FROM pg_proc AS p
        JOIN (VALUES ('key', 'ckpt_proxy.key_hash($1)'),
                     ('files_key', 'ckpt_proxy.key_hash($1)'),
                     ('batch', 'ckpt_proxy.key_hash(ckpt.namespace_key(jsonb_object_field($1, ''namespace'')))'),
                     ('seal', 'ckpt_proxy.key_hash(jsonb_object_field_text($1, ''key''))'),
                     ('keys', 'ckpt_proxy.shard_of_keys($1)'),
                     ('entries', 'ckpt_proxy.shard_of_entries($1)')
             ) AS route (first_argument, hash) ON route.first_argument = p.proargnames[1]
        WHERE p.pronamespace = 'ckpt'::regnamespace AND p.provolatile <> 'i'
          AND obj_description(p.oid, 'pg_proc') NOT LIKE 'private:%'
          -- What these say holds only for the rows of their own transaction.
          AND p.proname NOT IN ('fence_check', 'item_claim', 'ingest', 'ingest_lines', 'reject_put')
    LOOP
        EXECUTE format('CREATE OR REPLACE %s ckpt_proxy.%I(%s) %s LANGUAGE plproxy %s AS %L',
                       call.kind, call.proname, call.arguments, call.result, call.settings,
                       format('CLUSTER ''ckpt_shards''; RUN ON %s; TARGET %I.%I;',
                              call.hash, call.remote_schema, call.proname));
        EXECUTE format('COMMENT ON %s ckpt_proxy.%I IS %L', call.kind, call.proname, call.comment);
    END LOOP;
END $$;

-- It exists to name the cure, since a claim that committed alone would lose its item.
DO $$
BEGIN
    EXECUTE format('CREATE OR REPLACE FUNCTION ckpt_proxy.item_claim(%s) RETURNS boolean LANGUAGE plpgsql AS %L',
                   pg_get_function_arguments('ckpt.item_claim'::regproc), $body$
        BEGIN
            RAISE feature_not_supported USING
                MESSAGE = 'a claim through the proxy would commit apart from its rows',
                HINT = format('Call ckpt.item_claim on shard %s, in the transaction that writes them.',
                              ckpt_proxy.shard_of(key));
        END $body$);
END $$;
COMMENT ON FUNCTION ckpt_proxy.item_claim IS 'refuses, and names the shard to claim on';

-- Reads of all shards. Each shard answers from its own snapshot, and the rows come shard by shard.

CREATE OR REPLACE FUNCTION ckpt_proxy.bookmark_list(prefix text DEFAULT '') RETURNS SETOF text
    LANGUAGE plproxy AS $$ CLUSTER 'ckpt_shards'; RUN ON ALL; TARGET ckpt.bookmark_list; $$;
COMMENT ON FUNCTION ckpt_proxy.bookmark_list IS 'ckpt.bookmark_list of every shard';

CREATE OR REPLACE FUNCTION ckpt_proxy.bookmark_plan(owner text, schema_version bigint, prefix text DEFAULT '')
    RETURNS TABLE (key text, verdict text, data jsonb, error text)
    LANGUAGE plproxy AS $$ CLUSTER 'ckpt_shards'; RUN ON ALL; TARGET ckpt.bookmark_plan; $$;
COMMENT ON FUNCTION ckpt_proxy.bookmark_plan IS 'ckpt.bookmark_plan of every shard';

CREATE OR REPLACE FUNCTION ckpt_proxy.status() RETURNS SETOF ckpt.status
    LANGUAGE plproxy AS $$ CLUSTER 'ckpt_shards'; RUN ON ALL; SELECT * FROM ckpt.status; $$;
COMMENT ON FUNCTION ckpt_proxy.status IS 'the view ckpt.status of every shard';

GRANT SELECT ON ckpt_proxy.shards TO PUBLIC;
COMMIT;
