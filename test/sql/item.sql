\i test/lib/helpers.sql
\i test/lib/terse.sql

-- Many files take one key.
SELECT count(*) FILTER (WHERE ckpt.item_claim('files', 'day-' || n % 100)) FROM generate_series(1, 300) AS n;
SELECT key, last_write_at IS NOT NULL, last_moved_at IS NOT NULL FROM ckpt.status;
SELECT ckpt.item_claim('files', 'day-1'), ckpt.item_claim('files', 'DAY-1'), ckpt.item_claim('other', 'day-1');

-- Claims that share a key leave its row alone. One that is rolled back leaves nothing.
SELECT ctid AS place FROM ckpt.key_data WHERE key = 'files' \gset
BEGIN;
SAVEPOINT s;
SELECT ckpt.item_claim('files', 'late');
ROLLBACK TO s;
SELECT ckpt.item_claim('files', 'late');
SELECT ckpt.item_claim('files', 'late');
COMMIT;
SELECT ctid = :'place' FROM ckpt.key_data WHERE key = 'files';

-- KP004 only where both carry a digest. The first claim's stays.
SELECT ckpt.item_claim('hooks', 'a', 'one');
SELECT ckpt.item_claim('hooks', 'a', 'one'), ckpt.item_claim('hooks', 'a');
SELECT report_of($$SELECT ckpt.item_claim('hooks', 'a', 'two')$$);
SELECT ckpt.item_claim('hooks', 'a', '');
SELECT ckpt.item_claim('hooks', 'b');
SELECT ckpt.item_claim('hooks', 'b', 'one'), ckpt.item_claim('hooks', 'b', 'two');

-- A ttl runs from the claim, and a refused claim does not extend it. After it the item is new, with any digest.
SELECT ckpt.item_claim('hooks', 'hour', ttl => '1 hour');
SELECT ckpt.item_claim('hooks', 'hour', ttl => '2 hours');
SELECT ckpt.item_claim('hooks', item, 'one', '1 us') FROM unnest('{brief,gone}'::text[]) AS item;
SELECT pg_sleep(0.001);
SELECT ckpt.item_claim('hooks', 'brief', 'two');
SELECT ckpt.item_claim('hooks', 'brief', 'two');
SELECT item, digest, expires_at - claimed_at FROM ckpt.items WHERE key = 'hooks' ORDER BY item;
CALL ckpt.item_forget('hooks', 'gone');

-- prune removes just the expired ones, whatever age it is given, and counts them.
SELECT count(ckpt.item_claim('hooks', 'brief-' || n, ttl => '1 us')) FROM generate_series(1, 4) AS n;
SELECT pg_sleep(0.001);
SELECT ckpt.prune('1 year', max_rows => 2) FROM generate_series(1, 4);
SELECT ckpt.prune('0', 1), string_agg(item, ' ' ORDER BY item) FROM ckpt.items WHERE key = 'hooks';

-- A claim with a timeout locks the expired row that it replaces. That does not keep its own transaction's prune off.
SELECT ckpt.item_claim('hooks', 'again', ttl => '1 us'), pg_sleep(0.001);
BEGIN;
SELECT ckpt.item_claim('hooks', 'again', ttl => '1 us', timeout => '1 hour'), pg_sleep(0.001);
SELECT ckpt.prune('1 year');
COMMIT;

CALL ckpt.item_forget('hooks', 'a');
SELECT report_of($$CALL ckpt.item_forget('hooks', 'a')$$);
SELECT ckpt.item_claim('hooks', 'a', 'two');
SELECT outcomes($$CALL ckpt.item_forget('mistyped', 'a')$$);

-- With a token a claim is a guarded write, and a new item is a move. The key then refuses claims without one.
SELECT last_moved_at AS moved FROM ckpt.status WHERE key = 'files' \gset
SELECT ckpt.item_claim('files', 'day-1', fencing_token => 7);
SELECT last_moved_at > :'moved' FROM ckpt.status WHERE key = 'files';
SELECT ckpt.item_claim('files', 'fenced', fencing_token => 7);
SELECT last_moved_at > :'moved' FROM ckpt.status WHERE key = 'files';
SELECT ckpt.item_claim('files', 'day-1', fencing_token => 6);
SELECT ckpt.item_claim('files', 'day-1');

-- A transaction that shares a key sees its own pause and its own lease.
BEGIN;
SELECT ckpt.item_claim('other', 'a');
CALL ckpt.key_pause('other');
SELECT state_of($$SELECT ckpt.item_claim('other', 'b')$$);
CALL ckpt.key_resume('other');
SELECT ckpt.item_claim('other', 'b'), ckpt.lease_acquire('other', 'ann', '1 hour') IS NOT NULL;
SELECT state_of($$SELECT ckpt.item_claim('other', 'c')$$);
COMMIT;

-- Items of any length, that differ only at their end, beside the longest key.
SELECT string_agg(md5(n::text), '') AS noise FROM generate_series(1, 63) AS n \gset
CREATE TABLE long AS SELECT left(:'noise', 2000) AS key, right(:'noise', size - 1) || ending AS item
FROM unnest('{1,319,320,321,700,2000}'::integer[]) AS size, unnest('{" ",b}'::text[]) AS ending;
SELECT bool_and(ckpt.item_claim(key, item)) FROM long;
SELECT bool_or(ckpt.item_claim(key, item)), count(*) FROM long;
SELECT count(*) FROM long JOIN ckpt.items USING (key, item);
CALL ckpt.item_forget(left(:'noise', 2000), right(:'noise', 1999) || 'b');
SELECT length(item), right(item, 1) FROM long WHERE ckpt.item_claim(key, item);

-- A look-up in the view does not read the key's other items.
SELECT count(ckpt.item_claim('large', 'item-' || n)) FROM generate_series(1, 20000) AS n;
ANALYZE ckpt.item_data;
BEGIN;
CREATE VIEW items_read AS
SELECT pg_stat_get_xact_tuples_returned('ckpt.item_data'::regclass) + pg_stat_get_xact_tuples_returned('ckpt.item_data_pkey'::regclass) AS n;
SELECT n AS before FROM items_read \gset
SELECT item FROM ckpt.items WHERE key = 'large' AND item = 'item-777';
SELECT n - :before FROM items_read;
COMMIT;

-- A transaction may claim on more keys than the server's lock table has room for.
SELECT count(ckpt.item_claim('key-' || n, 'a')) FROM generate_series(1, 20000) AS n;
BEGIN;
SELECT bool_and(ckpt.item_claim('key-' || n, 'b')) FROM generate_series(1, 20000) AS n;
SELECT count(*) = current_setting('max_locks_per_transaction')::integer FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid();
SELECT count(*) + current_setting('max_locks_per_transaction')::integer FROM ckpt.status WHERE last_write_at >= now();
COMMIT;

SELECT with_each($$SELECT ckpt.item_claim('new', %L)$$, '', E'\tab', repeat('i', 2001));
SELECT with_each($$SELECT ckpt.item_claim('new', 'a', ttl => %L)$$, '0', '-1 s', '200000 years');
SELECT outcomes($$SELECT ckpt.item_claim('new', 'a', repeat('d', 65)::bytea)$$, $$SELECT ckpt.item_claim('new', 'a', timeout => '0')$$);
SELECT * FROM with_each_null('ckpt.item_claim', 'new', 'a', 'd', '1 hour', '1', '1 min');
SELECT * FROM with_each_null('ckpt.item_forget', 'hooks', 'a');
BEGIN READ ONLY;
SELECT ckpt.item_claim('hooks', 'a');
ROLLBACK;
SELECT count(*) FROM ckpt.status WHERE key = 'new';
