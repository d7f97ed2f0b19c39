-- A claim that was won stays true for the rest of its statement.
\i test/lib/terse.sql
CREATE TABLE source (n integer) PARTITION BY HASH (n);
SELECT format('CREATE TABLE source_%s PARTITION OF source FOR VALUES WITH (MODULUS 2, REMAINDER %1$s)', n) FROM generate_series(0, 1) AS n \gexec
INSERT INTO source SELECT generate_series(1, 100);

SELECT count(*) FROM source WHERE ckpt.item_claim('f', 'a.csv');
SELECT count(*) FROM source WHERE ckpt.item_claim('f', 'a.csv');
SELECT count(*) FROM (SELECT n FROM source WHERE ckpt.item_claim('f', 'b' || '.csv')
                      UNION ALL SELECT 0 WHERE ckpt.item_claim('f', 'b.csv')) AS both_branches;
SELECT count(*) FROM source WHERE ckpt.item_claim('fenced', to_char(now(), 'YYYY'), fencing_token => 1);

CREATE TABLE sink (n integer);
COPY sink FROM stdin WHERE ckpt.item_claim('f', 'copied');
1
2
\.
WITH load AS (INSERT INTO sink SELECT n FROM source WHERE ckpt.item_claim('f', 'in a CTE')) SELECT 1;
SELECT count(*) FROM sink;

-- Each run of a prepared statement is another statement.
SET plan_cache_mode = force_generic_plan;
PREPARE load (text) AS SELECT count(*) FROM source WHERE ckpt.item_claim('f', $1);
BEGIN; EXECUTE load('c'); EXECUTE load('c'); EXECUTE load('d'); COMMIT;

-- An item that reads a column is true only for its first row.
SELECT count(*) FROM source WHERE ckpt.item_claim('f', 'row ' || n % 2);
SELECT count(*) FROM (SELECT 'e' UNION ALL SELECT 'e') AS s (item) WHERE ckpt.item_claim('f', item);
SELECT count(*) FROM source AS s WHERE (SELECT ckpt.item_claim('f', 'outer ' || s.n % 2));

-- So is a statement or an expression inside a function, however that is declared.
CREATE FUNCTION by_expression() RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RETURN ckpt.item_claim('f', 'x'); END $$;
CREATE FUNCTION by_stable(integer) RETURNS boolean LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN ckpt.item_claim('f', 'y'); END $$;
CREATE FUNCTION by_query() RETURNS boolean LANGUAGE sql AS $$ SELECT ckpt.item_claim('f', 'z') FROM source LIMIT 1 $$;
SELECT count(*) FILTER (WHERE by_expression()), count(*) FILTER (WHERE by_stable(n)), count(*) FILTER (WHERE by_query()),
       count(*) FILTER (WHERE ckpt.item_claim('f', 'x'))
FROM source;
DO $$
DECLARE
    wins integer := 0;
BEGIN
    FOR i IN 1..3 LOOP
        IF ckpt.item_claim('f', 'in a loop') THEN wins := wins + 1; END IF;
    END LOOP;
    ASSERT wins = 1;
END $$;

-- Another digest is no repeat. A cursor whose win was rolled back claims again.
SELECT count(*) FROM source WHERE ckpt.item_claim('f', 'changing', int4send(n));
BEGIN;
DECLARE rows CURSOR FOR SELECT ckpt.item_claim('f', 'fetched') FROM source;
SAVEPOINT s; FETCH rows; ROLLBACK TO s; FETCH rows;
COMMIT;
SELECT count(*) FROM ckpt.items WHERE item = 'fetched';
