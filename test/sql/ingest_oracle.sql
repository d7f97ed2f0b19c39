-- ingest beside a loop that inserts each record alone, on tables that take each way of writing.
\i test/lib/terse.sql
SET client_min_messages = warning;

CREATE FUNCTION one_by_one(target regclass, records text[], on_conflict text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    names text;
    changes text;
    bad text := '';
BEGIN
    FOR n IN 1 .. cardinality(records) LOOP
        BEGIN
            SELECT string_agg(k, ', '), string_agg(format('%s = EXCLUDED.%1$s', k), ', ') INTO names, changes
            FROM jsonb_object_keys(records[n]::jsonb) AS k;
            EXECUTE format('INSERT INTO %s (%s) SELECT %2$s FROM jsonb_populate_record(NULL::%1$s, $1) %3$s', target, names,
                           CASE on_conflict WHEN 'ignore' THEN 'ON CONFLICT DO NOTHING'
                                            WHEN 'update' THEN 'ON CONFLICT (id) DO UPDATE SET ' || changes END)
            USING records[n]::jsonb;
        EXCEPTION WHEN data_exception OR integrity_constraint_violation THEN
            bad := bad || format('%s:%s ', n, SQLSTATE);
        END;
    END LOOP;
    RETURN bad;
END $$;

CREATE FUNCTION by_ingest(target regclass, records text[], on_conflict text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM ckpt.ingest('k', target, ARRAY(SELECT convert_to(unnest(records), 'UTF8')),
                        ARRAY(SELECT generate_series(1, cardinality(records))::text),
                        on_conflict => on_conflict, max_rejects => 10000);
    RETURN (SELECT coalesce(string_agg(format('%s:%s ', origin, sqlstate), '' ORDER BY reject_id), '') FROM ckpt.rejects);
END $$;

-- The bad records and the rows, after which all is undone.
CREATE FUNCTION outcome(loader regproc, target regclass, records text[], on_conflict text, OUT bad text, OUT rows text)
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT %s($1, $2, $3)', loader) INTO bad USING target, records, on_conflict;
    EXECUTE format($q$SELECT coalesce(string_agg(t::text, ' ' ORDER BY t::text), '') FROM %s AS t$q$, target) INTO rows;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN NULL;
END $$;

CREATE DOMAIN rank AS integer DEFAULT 3 CHECK (VALUE < 97);
CREATE TABLE plain (gone text, id integer PRIMARY KEY, parent integer, code integer UNIQUE, rank rank,
                    note varchar(4) NOT NULL DEFAULT 'none', share integer GENERATED ALWAYS AS (1000 / rank) STORED,
                    CHECK (code <> parent));
ALTER TABLE plain DROP gone;
CREATE TABLE parents AS SELECT generate_series(1, 290) AS id;
ALTER TABLE parents ADD PRIMARY KEY (id);
CREATE TABLE child (LIKE plain INCLUDING ALL, FOREIGN KEY (parent) REFERENCES parents);
CREATE TABLE tree (LIKE plain INCLUDING ALL, FOREIGN KEY (parent) REFERENCES tree);
CREATE TABLE apart (LIKE plain INCLUDING ALL, EXCLUDE USING gist (int4range(parent, parent + 1) WITH &&) WHERE (parent > 0));
CREATE TABLE late (LIKE plain INCLUDING ALL, UNIQUE (parent) DEFERRABLE);
CREATE TABLE split (id integer PRIMARY KEY, parent integer, code integer, rank rank, note varchar(4)) PARTITION BY HASH (id);
CREATE TABLE split_0 PARTITION OF split FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE split_1 (note varchar(4), rank rank, code integer UNIQUE, parent integer, id integer NOT NULL);
ALTER TABLE split ATTACH PARTITION split_1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE VIEW seen AS SELECT * FROM plain WHERE id % 50 >= 0;

-- These three can tell which rows are in the table already.
CREATE TABLE counting (LIKE plain INCLUDING ALL);
CREATE FUNCTION rows_so_far() RETURNS integer STABLE RETURN (SELECT count(*) % 90 + 1 FROM counting);
ALTER TABLE counting ALTER rank SET DEFAULT rows_so_far();
CREATE TABLE before (LIKE plain INCLUDING ALL);
CREATE TABLE after (LIKE plain INCLUDING ALL);
CREATE FUNCTION needs_parent() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    has_parent boolean;
BEGIN
    EXECUTE format('SELECT EXISTS (SELECT FROM %s WHERE id = $1)', TG_RELID::regclass) INTO has_parent USING NEW.parent;
    IF NEW.parent % 4 = 0 AND NOT has_parent THEN
        RAISE foreign_key_violation;
    END IF;
    RETURN CASE WHEN NEW.id % 17 > 0 THEN NEW END;
END $$;
CREATE TRIGGER needs_parent BEFORE INSERT ON before FOR EACH ROW EXECUTE FUNCTION needs_parent();
CREATE TRIGGER needs_parent AFTER INSERT ON after FOR EACH ROW EXECUTE FUNCTION needs_parent();

-- Enough fail in the table for a call to run out of subtransactions.
SELECT setseed(0.27);
CREATE TABLE input AS
SELECT array_agg(CASE WHEN random() < 0.02 THEN '{' ELSE jsonb_strip_nulls(jsonb_build_object(
           'id', CASE WHEN random() < 0.8 THEN n ELSE (random() * n)::integer END,
           'parent', CASE WHEN random() < 0.5 THEN (random() * 300)::integer END,
           'code', (random() * 2000)::integer,
           'rank', CASE WHEN n > 100 OR random() < 0.5 THEN (random() * 99)::integer END,
           'note', CASE WHEN n < 50 AND random() < 0.5 THEN repeat('x', (random() * 5)::integer) END))::text END) AS records
FROM generate_series(1, 300) AS n;

SELECT target, on_conflict, ours = theirs AS same, ours.bad <> '' AND ours.rows <> '' AS has_both
FROM input, (VALUES ('plain', 'reject ignore update'), ('child', 'reject update'), ('tree', 'reject'), ('apart', 'reject'),
                    ('late', 'reject'), ('split', 'reject ignore update'), ('split_1', 'reject'), ('seen', 'reject'),
                    ('counting', 'reject'), ('before', 'reject'), ('after', 'reject')) AS t (target, ways),
     string_to_table(ways, ' ') AS on_conflict,
     outcome('by_ingest', target::regclass, records, on_conflict) AS ours,
     outcome('one_by_one', target::regclass, records, on_conflict) AS theirs;

-- However many fail, a call keeps too few subtransactions to slow other connections down.
CREATE TABLE twice (id integer PRIMARY KEY);
SELECT ckpt.ingest('k', 'twice', array_agg(convert_to(format('{"id": %s}', n / 2), 'UTF8')), max_rejects => 200)
FROM generate_series(0, 399) AS n HAVING ckpt.item_claim('k', 'twice');
SELECT count(*), count(DISTINCT xmin::text) < 64 FROM twice;
CALL ckpt.key_drop('k');
CALL ckpt.key_resume('k');

-- Each sort of value into each sort of column, beside jsonb_populate_record. Only ingest takes 1.0 for an integer.
CREATE TYPE mood AS ENUM ('1', 'true', 'a');
CREATE TYPE pair AS (a integer, b text[]);
CREATE DOMAIN short AS varchar(2) CHECK (VALUE <> 'a');
CREATE DOMAIN doc AS jsonb CHECK (VALUE <> '1');
CREATE DOMAIN few AS integer[] CHECK (cardinality(VALUE) < 3);
CREATE DOMAIN sure_pair AS pair CHECK ((VALUE).a > 0);
CREATE FUNCTION converts_alike(type text, records text[]) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('DROP TABLE IF EXISTS typed; CREATE TABLE typed (v %s)', type);
    IF type IN ('smallint', 'integer', 'bigint') THEN
        records := array_remove(array_remove(records, '{"v": 1.0}'), '{"v": -0.0}');
    END IF;
    RETURN outcome('by_ingest', 'typed'::text::regclass, records, 'reject')
         = outcome('one_by_one', 'typed'::text::regclass, records, 'reject');
END $$;
SELECT count(*), array_agg(type) FILTER (WHERE NOT converts_alike(type, records)) AS differ
FROM unnest(ARRAY['smallint', 'integer', 'bigint', 'numeric', 'numeric(5, 2)', 'real', 'float8', 'boolean', 'text', 'varchar',
                  'varchar(3)', 'char(3)', 'name', 'bytea', 'uuid', 'date', 'timestamp(0)', 'timestamptz', 'interval', 'json',
                  'jsonb', 'integer[]', 'varchar(1)[]', 'jsonb[]', 'int4range', 'point', 'mood', 'pair', 'pair[]', 'short', 'short[]',
                  'doc', 'few', 'sure_pair']) AS type,
     (SELECT array_agg(format('{"v": %s}', value)) AS records FROM unnest(ARRAY[
          'null', 'true', 'false', '0', '-0.0', '1', '1.0', '1e2', '-1.005', '0.1', '123456.789', '32767', '-32768', '32768', '2147483648',
          '-2147483648', '9223372036854775807', '-9223372036854775808', '9223372036854775808', '1e400', '1e-400', '0.30000000000000004',
          '""', '"a"', '"ab  "', '"a\"b\\"', '" 1"', '"NaN"', '"{1,2}"', '"(1,{x})"', '"[1,2)"', '"\\x01"',
          '"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"', '"2024-02-29"', '"2024-02-29T23:59:59.5+05:30"', '"2023-02-29T00:00:00Z"',
          '[]', '[1, null]', '[1, 2, 3]', '[[1], [2]]', '[[1], 2]', '["ab"]', '{}', '{"a": 1, "b": ["x"], "c": 0}', '[{"a": 0}]'
      ]) AS value) AS input;
