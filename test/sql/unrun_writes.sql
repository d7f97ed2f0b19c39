-- A write that the planner would drop is refused.
\i test/lib/helpers.sql
\i test/lib/terse.sql
CREATE TABLE orders (id integer);
SELECT ckpt.fence_check('k', 2);
SELECT outcomes(
    $$WITH guard AS (SELECT ckpt.fence_check('k', 1)) INSERT INTO orders VALUES (1)$$,
    $$WITH a AS (SELECT FROM ckpt.cursor_advance('k', 0, 1, 1)), b AS (TABLE a) INSERT INTO orders VALUES (1)$$,
    $$INSERT INTO orders SELECT * FROM (WITH a AS (SELECT ckpt.item_claim('f', 'a')) SELECT 1) AS s$$,
    $$INSERT INTO orders SELECT 1 WHERE EXISTS (SELECT ckpt.fence_check('k', 1))$$,
    $$UPDATE orders SET id = 1 WHERE id IN (SELECT 1 WHERE NOT EXISTS (SELECT ckpt.item_claim('f', 'a') LIMIT 1))$$);

-- These do run, and so meet the fence.
SELECT outcomes(
    $$WITH a AS (SELECT ckpt.fence_check('k', 1)), b AS (TABLE a) INSERT INTO orders SELECT 1 FROM a$$,
    $$WITH a AS (INSERT INTO orders VALUES (1) RETURNING ckpt.fence_check('k', 1)) SELECT 1$$,
    $$INSERT INTO orders SELECT 1 WHERE EXISTS (SELECT FROM ckpt.fence_check('k', 1))$$);

-- A read may be dropped, and so may another schema's function of the same name.
CREATE FUNCTION fence_check() RETURNS void LANGUAGE sql AS '';
SELECT outcomes($$WITH a AS (SELECT ckpt.watermark_get('k'), fence_check()) SELECT 1$$);
SELECT count(*) FROM orders;

-- Every function that can write is known for one.
SELECT proname FROM pg_proc
WHERE pronamespace = 'ckpt'::regnamespace AND prokind = 'f' AND provolatile = 'v' AND prorettype <> 'trigger'::regtype
  AND obj_description(oid, 'pg_proc') !~ '^private'
  AND state_of(format('WITH a AS (SELECT %s(%s)) SELECT', oid::regproc,
                      (SELECT string_agg('NULL::' || type::regtype, ', ') FROM unnest(proargtypes) AS type))) <> '22023'
ORDER BY 1;
