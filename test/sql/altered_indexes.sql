-- ckpt's writes keep up every kind of index on its tables, and its reads use none that would mislead them.
\i test/lib/helpers.sql
\i test/lib/terse.sql
CREATE INDEX by_brin ON ckpt.key_data USING brin (cursor_id);
CREATE INDEX by_hash ON ckpt.key_data USING hash (holder);
CREATE INDEX by_gin ON ckpt.bookmark_data USING gin (stored);
CREATE INDEX by_expression ON ckpt.bookmark_data (upper(key));
CREATE INDEX by_part ON ckpt.bookmark_data (revision) WHERE revision > 2;
CREATE INDEX by_column ON ckpt.lease_data (token DESC);
SELECT count(ckpt.cursor_advance('c' || n % 3, n / 3, n / 3 + 1, 1)) FROM generate_series(0, 299) AS n;
SELECT brin_summarize_new_values('ckpt.by_brin') >= 0;
SELECT ckpt.cursor_advance('c0', 100, 5000, 1);
SELECT count(ckpt.lease_acquire('l', 'w' || n, '1 hour', true)) FROM generate_series(1, 3) AS n;
SELECT count(ckpt.bookmark_put_returning('b', 'o', 1, to_jsonb(n))) FROM generate_series(1, 3) AS n;

-- The count that a query gives, if it is answered from this index.
CREATE FUNCTION count_by(index text, query text, OUT count bigint) LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    plan text;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) SELECT * FROM ' || query INTO plan;
    ASSERT strpos(plan, index) > 0, plan;
    EXECUTE 'SELECT count(t) FROM (SELECT * FROM ' || query || ') AS t' INTO count;
END $$;
SELECT count_by('by_brin', 'ckpt.key_data WHERE cursor_id = 5000'),
       count_by('by_hash', $$ckpt.key_data WHERE holder = 'w3'$$),
       count_by('by_gin', $$ckpt.bookmark_data WHERE stored @> '{"data": 2}'$$),
       count_by('by_expression', $$ckpt.bookmark_data WHERE upper(key) = 'B'$$),
       count_by('by_part', 'ckpt.bookmark_data WHERE revision > 2'),
       count_by('by_column', 'ckpt.lease_data WHERE token = ' || (SELECT fence FROM ckpt.key_data WHERE key = 'l'));

-- A unique index refuses an update as it does an insert, at once or when its constraint is checked.
SELECT ckpt.lease_acquire('other', 'someone', '1 hour') > 0;
CREATE UNIQUE INDEX one_key_each ON ckpt.key_data (holder);
SELECT ckpt.lease_acquire('other', 'w3', '1 hour', true);
SELECT ckpt.lease_acquire('new', 'w3', '1 hour', true);
DROP INDEX ckpt.one_key_each;
ALTER TABLE ckpt.key_data ADD CONSTRAINT one_key_each UNIQUE (holder) INITIALLY DEFERRED;
BEGIN;
SELECT ckpt.lease_acquire('other', 'w3', '1 hour', true) > 0;
COMMIT;
ALTER TABLE ckpt.key_data DROP CONSTRAINT one_key_each, ADD CONSTRAINT one_key_each EXCLUDE (holder WITH =);
SELECT ckpt.lease_acquire('other', 'w3', '1 hour', true);
SELECT key, holder FROM ckpt.status WHERE holder IS NOT NULL ORDER BY key;

-- Without its primary key a table is refused, rather than read through an index that only looks like it.
ALTER TABLE ckpt.key_data DROP CONSTRAINT key_data_pkey;
CREATE INDEX ON ckpt.key_data (key DESC);
CREATE INDEX ON ckpt.key_data (key COLLATE "POSIX");
CREATE INDEX ON ckpt.key_data (key) WHERE cursor_id > 100;
CREATE INDEX ON ckpt.key_data USING hash (key);
SELECT outcomes($$SELECT ckpt.cursor_get('c1')$$);
ALTER TABLE ckpt.key_data ADD CONSTRAINT another_name PRIMARY KEY (key);
SELECT * FROM ckpt.cursor_get('c1');
