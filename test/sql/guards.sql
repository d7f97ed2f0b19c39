-- Guarded tables. What runs at top level commits by itself, so its error is that of the commit.
\i test/lib/batches.sql
\i test/lib/terse.sql
CREATE TABLE orders (id integer PRIMARY KEY, note text);
CALL ckpt.table_guard('orders', 'shop');
TABLE ckpt.guards;

\set VERBOSITY default
INSERT INTO orders VALUES (1);
\set VERBOSITY sqlstate

-- The call may come before or after the write, on the key or on one under it.
BEGIN; SELECT ckpt.cursor_advance('shop', 0, 1, 1); INSERT INTO orders VALUES (1); COMMIT;
BEGIN; INSERT INTO orders VALUES (2); SELECT ckpt.cursor_advance('shop/x', 0, 1, 1); COMMIT;
BEGIN; INSERT INTO orders VALUES (3); SELECT ckpt.cursor_advance('shopping', 0, 1, 1); COMMIT;

-- Every way to change it is covered, and a statement that changes no row is free.
UPDATE orders SET note = 'x';
DELETE FROM orders;
TRUNCATE orders;
MERGE INTO orders USING (VALUES (1)) AS s (id) ON orders.id = s.id WHEN MATCHED THEN DELETE;
INSERT INTO orders VALUES (1) ON CONFLICT (id) DO UPDATE SET note = 'x';
COPY orders (id) FROM stdin;
9
\.
SET session_replication_role = replica;
INSERT INTO orders VALUES (9);
RESET session_replication_role;
INSERT INTO orders VALUES (1) ON CONFLICT DO NOTHING;
DELETE FROM orders WHERE id = 9;

-- A rolled-back call does not count, and nor does a rolled-back write. A prepared statement is noted anew.
BEGIN; INSERT INTO orders VALUES (3); SAVEPOINT s; SELECT ckpt.cursor_advance('shop', 1, 2, 1); ROLLBACK TO s; COMMIT;
BEGIN; SAVEPOINT s; INSERT INTO orders VALUES (3); ROLLBACK TO s; COMMIT;
BEGIN; SAVEPOINT s; INSERT INTO orders VALUES (3); ROLLBACK TO s; INSERT INTO orders VALUES (3); COMMIT;
BEGIN; SAVEPOINT s; SAVEPOINT t; SELECT ckpt.cursor_advance('shop', 1, 2, 1); RELEASE t; ROLLBACK TO s; INSERT INTO orders VALUES (3); COMMIT;
BEGIN; SAVEPOINT s; SELECT ckpt.cursor_advance('shop', 1, 2, 1); RELEASE s; SAVEPOINT t; ROLLBACK TO t; INSERT INTO orders VALUES (3); COMMIT;
DO $$ BEGIN
    PERFORM ckpt.cursor_advance('shop', 2, 3, 1);
    FOR n IN 4..5 LOOP
        INSERT INTO orders VALUES (n);
        COMMIT;
    END LOOP;
END $$;
SELECT array_agg(id ORDER BY id) FROM orders;

-- What is progress, and what only passes the fence. Each statement runs beside a write to each of two tables.
CREATE TABLE by_progress (statement text);
CREATE TABLE by_fence (statement text);
CALL ckpt.table_guard('by_progress', 'by_progress/');
CALL ckpt.table_guard('by_fence', 'by_fence/', require => 'fence');
CREATE TABLE steps (n serial, statement text);
INSERT INTO steps (statement) VALUES
    ($$SELECT ckpt.fence_check('K/c', 1)$$), ($$SELECT ckpt.source_check('K/c', 's', 1)$$),
    ($$SELECT ckpt.status_report('K/c', 1, 9)$$), ($$SELECT ckpt.lease_acquire('K/l', 'w', '1 min')$$),
    ($$SELECT ckpt.cursor_advance('K/c', 0, 5, 1)$$), ($$SELECT ckpt.cursor_advance_batch('{K/c}', '{5}', '{6}', '{1}')$$),
    ($$CALL ckpt.cursor_skip('K/c', 6, 7)$$), ($$CALL ckpt.cursor_rewind('K/c', 7)$$), ($$CALL ckpt.cursor_rewind('K/c', 3)$$),
    ($$SELECT ckpt.watermark_advance('K/w', NULL, '1', 1)$$),
    ($$SELECT ckpt.item_claim('K/i', 'a')$$), ($$SELECT ckpt.item_claim('K/i', 'b')$$),
    ($$SELECT ckpt.item_claim('K/i', 'b')::text$$), ($$CALL ckpt.item_forget('K/i', 'a')$$),
    ($$CALL ckpt.bookmark_put('K/b', 'o', 1, '1', expected_revision => 0)$$), ($$CALL ckpt.bookmark_put('K/b', 'o', 1, '2')$$),
    ($$SELECT ckpt.bookmark_compare_and_put('K/b', '0', 'o', 1, '3')$$),
    ($$SELECT ckpt.bookmark_compare_and_put('K/b', ckpt.bookmark_wrap('o', 1, '1'), 'o', 1, '3')$$),
    ($$SELECT ckpt.bookmark_compare_and_put('K/b2', NULL, 'o', 1, '3')$$),
    ($$CALL ckpt.bookmark_rewind('K/b', 2)$$), ($$CALL ckpt.bookmark_rewind('K/b', 1)$$),
    ($$SELECT ckpt.manifest_put('K/m', 'm', '{}')$$), ($$SELECT ckpt.manifest_put('K/m', 'm', '{}')::text$$),
    ($$SELECT ckpt.chain_append('K/h', '{}')$$), ($$CALL ckpt.key_pause('K/c')$$), ($$CALL ckpt.key_drop('K/c')$$);
\set ECHO none
\o /dev/null
SELECT 'BEGIN', format('INSERT INTO %I VALUES (%L)', target, statement), replace(statement, 'K/', target || '/'), 'COMMIT'
FROM unnest('{by_progress,by_fence}'::text[]) AS target, steps ORDER BY target, n \gexec
\o
\set ECHO all
SELECT statement IN (TABLE by_progress) AS progress, statement IN (TABLE by_fence) AS fence, statement FROM steps ORDER BY n;

-- A batch counts if it has new entries. A further call adds a prefix, and any one will do.
CALL ckpt.table_guard('orders', key_of('s'));
CALL ckpt.table_guard('orders', E'it''s "odd" \\/', 'fence');
SELECT target, left(prefix, 14), require FROM ckpt.guards WHERE target = 'orders'::regclass ORDER BY 2;
BEGIN; INSERT INTO orders VALUES (6); SELECT count(*) FROM ckpt.batch_commit(batch_of('s', 1, 0, 0, '1/1')); COMMIT;
BEGIN; INSERT INTO orders VALUES (7); SELECT count(*) FROM ckpt.batch_commit(batch_of('s', 1, 0, 0, '1/1')); COMMIT;
BEGIN; INSERT INTO orders VALUES (8); SELECT ckpt.fence_check(E'it''s "odd" \\/x', 1); COMMIT;

-- A waiver is for one transaction and one table, and is recorded.
BEGIN; DELETE FROM orders WHERE id = 1; CALL ckpt.table_waive('orders'); COMMIT;
DELETE FROM orders WHERE id = 2;
BEGIN; CALL ckpt.table_waive('orders'); DELETE FROM by_fence; COMMIT;
BEGIN; SAVEPOINT s; CALL ckpt.table_waive('orders'); ROLLBACK TO s; DELETE FROM orders; COMMIT;
SELECT key, detail FROM ckpt.events WHERE event = 'table_waive' AND key = 'shop';
SELECT array_agg(id ORDER BY id) FROM orders;

-- Taking a guard off excuses the transaction's earlier writes, but not those under a new guard.
CREATE TABLE moved (id integer);
BEGIN; CALL ckpt.table_unguard('moved'); CALL ckpt.table_guard('moved', 'k'); INSERT INTO moved VALUES (1); COMMIT;
BEGIN; CALL ckpt.table_guard('moved', 'k'); INSERT INTO moved VALUES (2); CALL ckpt.table_unguard('moved'); COMMIT;
TABLE moved;

-- Partitions, those added later too, and children by inheritance.
CREATE TABLE parted (id integer) PARTITION BY RANGE (id);
CREATE TABLE early PARTITION OF parted FOR VALUES FROM (0) TO (10);
CREATE TABLE parent (id integer);
CREATE TABLE child () INHERITS (parent);
INSERT INTO child VALUES (1);
CALL ckpt.table_guard('parted', 'p');
CALL ckpt.table_guard('parent', 'p');
CREATE TABLE late PARTITION OF parted FOR VALUES FROM (10) TO (20);
INSERT INTO parted VALUES (11);
INSERT INTO early VALUES (1);
INSERT INTO late VALUES (11);
TRUNCATE early;
TRUNCATE parted;
DELETE FROM parent;
CALL ckpt.table_waive('early');
CALL ckpt.table_unguard('early');
CALL ckpt.table_guard('parted', 'q');
TRUNCATE late;
BEGIN; INSERT INTO late VALUES (11); SELECT ckpt.cursor_advance('q', 0, 1, 1); COMMIT;
ALTER TABLE parted DETACH PARTITION early;
INSERT INTO early VALUES (1);
TRUNCATE early;
CALL ckpt.table_unguard('parted');
CALL ckpt.table_unguard('parent');
CALL ckpt.table_unguard('parent');
TRUNCATE parted, parent;
SELECT DISTINCT tgrelid::regclass::text FROM pg_trigger WHERE tgname ~ '^ckpt_guard' ORDER BY 1;

-- The calls need the table's owner. Its writers need nothing more than before.
CREATE ROLE regress_loader;
GRANT ALL ON orders TO regress_loader;
CALL ckpt.grant_access('regress_loader', 'admin');
SET ROLE regress_loader;
CALL ckpt.table_guard('orders', 'mine');
CALL ckpt.table_unguard('orders');
CALL ckpt.table_waive('orders');
BEGIN; INSERT INTO orders VALUES (20); SELECT ckpt.item_claim('shop/files', 'a'); COMMIT;
RESET ROLE;
ALTER TABLE orders OWNER TO regress_loader;
SET ROLE regress_loader;
CALL ckpt.table_guard('orders', 'mine');
CALL ckpt.table_unguard('orders');
DELETE FROM orders;
RESET ROLE;
DROP TABLE orders;
DROP ROLE regress_loader;

CALL ckpt.table_guard('steps', 'k', 'always');
CALL ckpt.table_guard('steps', NULL);
CALL ckpt.table_guard(NULL, 'k');
CALL ckpt.table_guard('steps', E'a\nb');
CALL ckpt.table_guard('ckpt.status', 'k');
CALL ckpt.table_guard(0::regclass, 'k');
SELECT ckpt.note_write('steps', '[]');
BEGIN; DELETE FROM by_fence; DROP TABLE by_fence; COMMIT;

-- A restore keeps a trigger's name, whose number may then be another table's.
CREATE TABLE restored (id integer) PARTITION BY LIST (id);
CREATE TABLE restored_part PARTITION OF restored DEFAULT;
CREATE TABLE elder (id integer);
CREATE TABLE heir () INHERITS (elder);
CALL ckpt.table_guard('restored', 'whole');
CALL ckpt.table_guard('heir', 'heir');
DO $$
DECLARE
    rename CONSTANT text := 'ALTER TRIGGER ckpt_guard_%s ON %s RENAME TO ckpt_guard_%s';
BEGIN
    EXECUTE format(rename, 'restored'::regclass::oid, 'restored', 'restored_part'::regclass::oid);
    EXECUTE format(rename, 'heir'::regclass::oid, 'heir', 'elder'::regclass::oid);
END $$;
CALL ckpt.table_guard('restored_part', 'part');
CALL ckpt.table_guard('elder', 'elder');
CALL ckpt.table_guard('elder', 'elder2');
SELECT target, prefix FROM ckpt.guards WHERE target::text ~ '^(restored|elder|heir)' ORDER BY prefix;
BEGIN; INSERT INTO heir VALUES (1); SELECT ckpt.item_claim('elder2', 'a'); COMMIT;
BEGIN; INSERT INTO heir VALUES (1); SELECT ckpt.item_claim('elder2', 'b'), ckpt.item_claim('heir', 'a'); COMMIT;
