-- fingerprint_agg gives the fingerprint of to_jsonb for every type, whatever the session's settings are.
\i test/lib/helpers.sql
\i test/lib/fingerprint_oracle.sql

CREATE TYPE mood AS ENUM ('ok', 'so "so"');
CREATE DOMAIN instant AS timestamptz;
CREATE DOMAIN later AS instant;
CREATE DOMAIN spans AS interval[];
CREATE TYPE pair AS (at instant, cost money, rel regclass);
CREATE DOMAIN sound_pair AS pair;
CREATE TYPE nothing AS ();
CREATE TYPE floatrange AS RANGE (subtype = float8);
CREATE TYPE spanrange AS RANGE (subtype = interval);
CREATE TYPE bytesrange AS RANGE (subtype = bytea);
CREATE TYPE moneyrange AS RANGE (subtype = money);
CREATE TYPE classrange AS RANGE (subtype = regclass);
CREATE TYPE pairrange AS RANGE (subtype = pair);
CREATE TYPE listrange AS RANGE (subtype = regtype[]);
CREATE COLLATION own FROM "C";
CREATE TEXT SEARCH CONFIGURATION own (COPY = simple);
CREATE TEXT SEARCH DICTIONARY own (TEMPLATE = simple);
CREATE OPERATOR === (FUNCTION = int4eq, LEFTARG = integer, RIGHTARG = integer);

-- Base types, as extensions make them.
SET client_min_messages = warning;
CREATE TYPE word;
CREATE FUNCTION word_in(cstring) RETURNS word LANGUAGE internal STRICT IMMUTABLE AS 'textin';
CREATE FUNCTION word_out(word) RETURNS cstring LANGUAGE internal STRICT IMMUTABLE AS 'textout';
CREATE TYPE word (INPUT = word_in, OUTPUT = word_out, LIKE = text);
CREATE TYPE moment;
CREATE FUNCTION moment_in(cstring, oid, integer) RETURNS moment LANGUAGE internal STRICT STABLE AS 'timestamptz_in';
CREATE FUNCTION moment_out(moment) RETURNS cstring LANGUAGE internal STRICT STABLE AS 'timestamptz_out';
CREATE TYPE moment (INPUT = moment_in, OUTPUT = moment_out, LIKE = timestamptz);
RESET client_min_messages;

-- to_jsonb uses a cast to json, but not one to jsonb, one through text, or one from a composite type.
CREATE TYPE probe AS ENUM ('a');
CREATE FUNCTION probe_json(probe) RETURNS json LANGUAGE sql STABLE
RETURN json_build_object('z', 1.50, 'at', timestamptz 'epoch'::text, 'span', interval '1 day', 'third', 1 / 3::float8,
                         'bytes', '\x01'::bytea, 'xml', current_setting('xmlbinary') || current_setting('xmloption'),
                         'name', quote_ident('a'), 'type', 'mood'::regtype, 'list', concat('{NULL}')::text[],
                         'strings', current_setting('standard_conforming_strings'), 'day', concat('1/2/2003')::date,
                         'locales', ARRAY[current_setting('lc_monetary'), current_setting('lc_numeric'), current_setting('lc_time')]);
CREATE CAST (probe AS json) WITH FUNCTION probe_json;
CREATE DOMAIN sound_probe AS probe;
CREATE TYPE uncast AS ENUM ('1');
CREATE FUNCTION uncast_jsonb(uncast) RETURNS jsonb LANGUAGE sql RETURN '2'::jsonb;
CREATE CAST (uncast AS jsonb) WITH FUNCTION uncast_jsonb;
CREATE CAST (uncast AS json) WITH INOUT;
CREATE FUNCTION pair_json(pair) RETURNS json LANGUAGE sql RETURN '3'::json;
CREATE CAST (pair AS json) WITH FUNCTION pair_json;

CREATE TABLE samples (type regtype, literal text);
INSERT INTO samples SELECT type::regtype, literal FROM (VALUES
    ('bool', ARRAY['t', 'f']),
    ('int2', ARRAY['0', '-32768', '32767']),
    ('int4', ARRAY['100', '-2147483648', '2147483647']),
    ('int8', ARRAY['-9223372036854775808', '9223372036854775807', '9007199254740993']),
    ('float4', ARRAY['0', '-0', '0.1', '1e6', '1.1e-7', '3.4028235e38', '1e-45', 'NaN', 'Infinity', '-Infinity']),
    ('float8', ARRAY['0', '-0', '-0.30000000000000004', '1e15', '1e20', '1e21', '1e23', '0.000001', '1.5e-7', '0.0001',
                     '5e-324', '-1.7976931348623157e308', '123456789012345680000', 'NaN', 'Infinity', '-Infinity']),
    ('numeric', ARRAY['0.00', '-1.50', '10000', '1e21', '1e-7', '1e131071', '1e-16383', repeat('12345', 2000) || '.5',
                      'NaN', 'Infinity', '-Infinity']),
    ('money', ARRAY['0', '0.05', '-0.5', '999.99', '1000', '-1234567.89', '92233720368547758.07', '-92233720368547758.08']),
    ('text varchar bpchar word', ARRAY['', 'a  ', E'"\\/\b\f\n\r\t\x01\x1f\x7f', repeat(E'long\n', 3000)]),
    ('name refcursor', ARRAY['', 'a"b']),
    ('"char"', ARRAY['', 'a', '"', '\377']),
    ('bytea', ARRAY['', '\x00ff5c22', repeat('long', 3000)]),
    ('uuid', ARRAY['A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11']),
    ('date', ARRAY['2024-02-29', '0001-01-01', '0001-12-31 BC', '4714-11-24 BC', '9999-12-31', '10000-01-01', '5874897-12-31',
                   'infinity', '-infinity']),
    ('timestamp timestamptz instant later moment',
     ARRAY['2000-01-01 00:00+00', '1999-12-31 23:59:59.999999+00', '2024-06-30 12:34:50.12-07', '1883-01-01 01:02:03.000001+05:45',
           '0001-01-01 00:00+00', '0001-12-31 23:59:59.9+00 BC', '4714-11-24 00:00+00 BC', '9999-12-31 23:59:59.999999+00',
           '10000-01-01 00:00+00', '294276-12-31 23:59:59.999999+00', 'infinity', '-infinity']),
    ('time timetz', ARRAY['00:00+00', '24:00-15:59', '01:02:03.45+05:45:10']),
    ('interval', ARRAY['0', '1 year -2 mons 3 days -04:05:06.7', '-178000000 years']),
    ('json jsonb', ARRAY['null', '"a"', '1.0', 'true', '[]', '{}', ' {"b": [1e2, {}], "aa": "\u0041\n", "b": [2.50, {"c": null}]} ']),
    ('jsonpath', ARRAY['$.a[*] ? (@ > 1.50)']),
    ('point', ARRAY['(0.1234567890123456,NaN)']),
    ('lseg box line path polygon', ARRAY['((0.1234567890123456,1),(2,3))']),
    ('circle', ARRAY['<(0.1234567890123456,1),2>']),
    ('inet cidr', ARRAY['10.0.0.0/8', '::1']),
    ('macaddr macaddr8', ARRAY['08:00:2b:01:02:03']),
    ('bit varbit oid xid xid8 cid', ARRAY['1']),
    ('tid', ARRAY['(1,2)']),
    ('pg_lsn', ARRAY['16/B374D848']),
    ('pg_snapshot txid_snapshot', ARRAY['10:20:10,14']),
    ('int2vector oidvector', ARRAY['', '1 2']),
    ('tsvector tsquery', ARRAY['a']),
    ('aclitem', ARRAY['pg_monitor=r/pg_monitor']),
    ('regclass', ARRAY['pg_class', 'samples', 'information_schema.tables', '0']),
    ('regtype', ARRAY['integer', 'text', 'mood[]']),
    ('regproc', ARRAY['now', 'probe_json']),
    ('regprocedure', ARRAY['probe_json(probe)']),
    ('regoper', ARRAY['===']),
    ('regoperator', ARRAY['===(integer,integer)']),
    ('regconfig regdictionary regcollation', ARRAY['own']),
    ('regnamespace', ARRAY['public']),
    ('regrole', ARRAY['pg_monitor']),
    ('int4range int8range numrange moneyrange', ARRAY['empty', '[1,2000]', '(,)']),
    ('daterange tsrange tstzrange', ARRAY['[0044-03-15 BC,2024-02-01 10:00+01)', '[2024-02-01,infinity]']),
    ('int4multirange int8multirange nummultirange moneymultirange', ARRAY['{}', '{[1,2],[5,6000)}']),
    ('datemultirange tsmultirange tstzmultirange', ARRAY['{[2024-02-01,2024-03-01)}']),
    ('floatrange', ARRAY['[0.1234567890123456,1)']),
    ('spanrange', ARRAY['[1 day,1 year)']),
    ('bytesrange', ARRAY['[a,b)']),
    ('classrange', ARRAY['[samples,)']),
    ('pairrange', ARRAY['["(2024-02-01,1,samples)",)']),
    ('listrange', ARRAY['[{mood},)']),
    ('mood', ARRAY['ok', 'so "so"']),
    ('probe sound_probe', ARRAY['a']),
    ('uncast', ARRAY['1']),
    ('spans', ARRAY['{}', '[0:1][5:5]={{1 day},{NULL}}']),
    ('pair sound_pair', ARRAY['(,,)', '(2024-02-01,1234,samples)']),
    ('nothing', ARRAY['()'])
) AS listed (types, literals), string_to_table(types, ' ') AS type, unnest(literals) AS literal;

-- Compares each value of a query: alone, in a row, and in arrays of one and of three dimensions.
CREATE FUNCTION agrees(query text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    agreed boolean;
BEGIN
    EXECUTE format('CREATE TEMP TABLE given (v) AS %s', query);
    CALL unsettle();
    SELECT count(*) > 0 AND fingerprint_agg(v) = oracle(v) AND fingerprint_agg(g) = oracle(g)
           AND fingerprint_agg(ARRAY[v]) = oracle(ARRAY[v])
           AND fingerprint_agg(ARRAY[[[v, v]], [[v, v]]]) = oracle(ARRAY[[[v, v]], [[v, v]]])
    INTO agreed FROM given AS g;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
    RETURN agreed;
END $$;

SELECT count(*) AS types, array_agg(type) FILTER (WHERE agrees(query) IS NOT TRUE) AS differ
FROM (SELECT type, 'VALUES ' || string_agg(format('(%L::%s)', literal, format_type(type, -1)), ', ') || ', (NULL)' AS query
      FROM samples GROUP BY type) AS queries;

-- The types that came with PostgreSQL 19.
SELECT bool_and(to_regtype(type) IS NULL OR agrees(format('VALUES (%L::%s)', literal, type))) AS newer
FROM (VALUES ('oid8', '18446744073709551615'), ('regdatabase', 'template1')) AS newer (type, literal);

-- The other built-in types. xml needs a server with libxml. The rest take no input, and live in catalogs or in indexes.
SELECT typname FROM pg_type
WHERE typnamespace = 'pg_catalog'::regnamespace AND typtype NOT IN ('c', 'p') AND typname !~ '^_'
  AND oid NOT IN (SELECT type FROM samples) AND typname NOT IN ('oid8', 'regdatabase') ORDER BY 1;
SELECT CASE WHEN state_of($$SELECT xml '<a/>'$$) = '0A000' THEN true
            ELSE agrees($$VALUES (xml '<?xml version="1.0" encoding="LATIN1"?><a b="c"/>'), ('text')$$) END AS xml;
CREATE TABLE measured AS SELECT n % 3 AS a, n % 3 * interval '1 day' AS b FROM generate_series(1, 30) AS n;
CREATE STATISTICS measures ON a, b, (a + 1) FROM measured;
ANALYZE measured;

-- The row types of all catalogs, where an anyarray column has another element type from row to row.
CREATE FUNCTION rows_agree(query text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    agreed boolean;
BEGIN
    EXECUTE format('SELECT ckpt.fingerprint_agg(r) = oracle(r) FROM (%s LIMIT 20) AS r', query) INTO agreed;
    RETURN agreed;
END $$;
BEGIN;
CALL unsettle();
SELECT count(*) > 60 AS many, array_agg(relname) FILTER (WHERE rows_agree('TABLE ' || relname) IS NOT TRUE) AS differ
FROM pg_class WHERE relnamespace = 'pg_catalog'::regnamespace AND relkind = 'r';
SELECT rows_agree($$SELECT most_common_vals FROM pg_stats WHERE tablename = 'measured'$$) AS anyarray,
       rows_agree($$SELECT ROW('unknown', textout('cstring'), pg_sleep(0))$$) AS pseudo;
COMMIT;

-- Random numbers and times.
CREATE TYPE mixed AS (a float8, b float4, c numeric, d money, e timestamptz, f date);
SELECT FROM setseed(0.5);
SELECT agrees($$SELECT ROW(x, x::float4, x::numeric, (random() * 1e9)::numeric::money,
                           timestamptz 'epoch' + (random() - 0.3) * interval '10000 years' * random()
                               + round(random()::numeric, n % 7) * interval '1 s',
                           date 'epoch' + ((random() - 0.3) * 4e6)::integer)::mixed
                FROM (SELECT n, (random() - 0.5) * 10 ^ (n % 50 - 20) AS x FROM generate_series(1, 300) AS n) AS numbers$$);
