# Workers that share a prefix set records aside without waiting for each other, unless it is the same record.

setup
{
    CREATE TABLE t (id integer PRIMARY KEY CHECK (id > 0));
    CREATE FUNCTION load(worker text, file text, ids integer[]) RETURNS text
    RETURN (SELECT ckpt.ingest_lines('w/', 't', convert_to(lines, 'UTF8'), file, max_rejects => 9)::text
            FROM (SELECT string_agg(to_jsonb(t)::text, E'\n') AS lines FROM unnest(ids) AS id, LATERAL (SELECT id) AS t) AS l
            WHERE ckpt.item_claim('w/' || worker, file));
    SELECT load('c', 'old', ARRAY[-1]);
    CREATE TABLE seen AS SELECT array_agg(reject_id) AS ids FROM ckpt.rejects;
}

teardown
{
    SET client_min_messages = warning;
    DROP FUNCTION load;
    DROP TABLE t, seen;
    DROP EXTENSION ckpt;
    CREATE EXTENSION ckpt;
}

session a
setup           { BEGIN; }
step a_load     { SELECT load('a', 'one', ARRAY[-1, 1]); }
step a_remove   { SELECT ckpt.reject_remove('w/', ids) FROM seen; }
step a_commit   { COMMIT; }
step a_rollback { ROLLBACK; }

session b
step b_other    { SELECT load('b', 'two', ARRAY[-1]); }
step b_same     { SELECT load('b', 'one', ARRAY[-1]); }
step b_same_id  { SELECT load('b', 'two', ARRAY[2, 1]); }
step b_remove   { DO $$ BEGIN PERFORM ckpt.reject_remove('w/', ids) FROM seen;
                  EXCEPTION WHEN invalid_parameter_value THEN RAISE 'it is gone'; END $$; }
step rejects    { SELECT origin, sqlstate, (SELECT count(*) FROM t) AS rows FROM ckpt.rejects ORDER BY origin; }

permutation a_load b_other b_same a_commit rejects
permutation a_load b_same a_rollback rejects
permutation a_load b_same_id a_commit rejects
permutation a_remove b_remove a_commit rejects
permutation a_remove b_remove a_rollback rejects
