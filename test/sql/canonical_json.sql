-- canonical_json and fingerprint. test/t/canonical_encodings.pl has the text that is not ASCII.
\i test/lib/helpers.sql
\pset format unaligned

SELECT ckpt.canonical_json(doc::jsonb) FROM unnest(ARRAY[
    'null', 'true', 'false', '""', '[]', '{}', ' [ [ ] , { } , [ null ] ] ',
    '{"b": 1, "aa": {"z": [2, 1], "": 0}, "a": 3, "B": 4, "10": 5, "9": 6, "\n": 7, "b": 8}',
    '"\u0001\u0008\u0009\u000a\u000b\u000c\u000d\u001F \u0022\u005c\/\u0041"']) AS doc;
SELECT ckpt.canonical_json('"\u007f"') = E'"\x7f"' AS del_is_not_escaped;

-- Both ends of the plain notation, and digits that a double would lose.
SELECT number, ckpt.canonical_json(number::jsonb) FROM unnest(ARRAY[
    '0', '-0.0', '0e9', '1.0', '-1.50', '10', '10000', '1234.5678', '0.1', '0.00012', '1e-6', '-1.2e-6', '9.9e-7', '1e-7',
    '1e20', '999999999999999999999', '1e21', '-1.5e21', '100000000000000000000.5', '1000000000000000000000.5',
    '9007199254740992', '9007199254740993', '0.1000000000000000000000000001', '1e131071', '-1e-16383']) AS number;
SELECT ckpt.canonical_json((digits || '.' || fraction)::jsonb) = '9.' || substr(digits, 2) || fraction || 'e+131071' AS longest
FROM repeat('9', 131072) AS digits, repeat('1', 16383) AS fraction;

-- An escape at each place of a string, which is read 16 bytes and written 512 bytes at a time.
SELECT count(*) FILTER (WHERE ckpt.canonical_json(doc) = doc::text) AS as_jsonb_prints_them
FROM unnest(ARRAY[0, 1, 2, 3, 4, 7, 8, 15, 16, 17, 33, 510, 511, 512, 513]) AS before, generate_series(0, 17) AS after,
     unnest(ARRAY['"', '\', E'\x1f', '']) AS special, to_jsonb(repeat('a', before) || special || repeat('b', after)) AS doc;

-- Many keys
SELECT ckpt.canonical_json(jsonb_object_agg(n, n)) = '{' || string_agg(format('"%s":%s', n, n), ',' ORDER BY n::text COLLATE "C") || '}'
FROM generate_series(1, 5000) AS n;

-- The hash is that of the text, whether or not the text fits the writer's buffer.
SELECT count(*) FILTER (WHERE ckpt.fingerprint(doc) = sha256(convert_to(ckpt.canonical_json(doc), 'UTF8'))) AS hashes
FROM generate_series(0, 20000, 100) AS size,
     jsonb_build_array(repeat(E'a\x01', size / 7), ('1' || repeat('7', size))::numeric, array_fill(true, ARRAY[size / 9])) AS doc;
SELECT ckpt.fingerprint('{"b": 1.0, "a": []}') = sha256('{"a":[],"b":1}') AS known,
       ckpt.canonical_json(NULL) IS NULL AND ckpt.fingerprint(NULL) IS NULL AS strict;

-- Deep nesting works, or is refused when the stack runs out.
CREATE TABLE deep AS SELECT text, text::jsonb AS doc
FROM (VALUES (repeat('[', 5000) || repeat(']', 5000)), (repeat('{"a":', 5000) || '1' || repeat('}', 5000))) AS nested (text);
SELECT ckpt.canonical_json(doc) = text FROM deep;
SET max_stack_depth = '100kB';
SELECT outcomes(format('SELECT ckpt.%s(doc) FROM deep WHERE jsonb_typeof(doc) = %L', call, type))
FROM unnest('{canonical_json, fingerprint, fingerprint_agg}'::text[]) AS call, unnest('{array, object}'::text[]) AS type;
