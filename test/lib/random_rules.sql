\set ECHO none
-- Random rules and documents, and what PostgreSQL's own jsonpath says of them. The caller sets the seed.

CREATE FUNCTION pick(VARIADIC choices text[]) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN choices[1 + floor(random() * cardinality(choices))];
END $$;

CREATE FUNCTION random_scalar() RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN pick('0', '1', '1', '1.0', '2', '3', '-1', '2.5', '1e20', '100000000000000000001', '0.1234567890123456',
                '0.1234567890123457', '"a"', '"a"', '"ab"', '"b"', '""', '"é"', '"2"', '"a string of more than sixteen bytes"',
                'true', 'false', 'null');
END $$;

CREATE FUNCTION random_time() RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN to_json(pick('2026-01-01', '2026-01-02', '1999-12-31', '2026-01-01T00:00:00', '1999-12-31 23:59:59.5',
                        '2026-01-01T09:00:00+09:00', '2026-01-01T00:00:00+00:00', '1999-12-31T23:00:00.25-00:30',
                        '1999-12-31 23:30:00.25+00', '12:00:00', '12:00:00.5', '12:00:00+01:00', '11:00:00+00', 'a'));
END $$;

-- Some arrays are long and of one type, since those are compared through a digest.
CREATE FUNCTION random_json(depth integer, times boolean) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    dice float := CASE depth WHEN 0 THEN 0 WHEN 3 THEN sqrt(random()) ELSE random() END;
    zone text := pick('', '+00:00');
BEGIN
    RETURN CASE
        WHEN dice < 0.3 THEN CASE WHEN times THEN random_time() ELSE random_scalar() END
        WHEN dice < 0.45 THEN
            (SELECT json_agg(CASE WHEN times THEN to_json(format('2026-01-0%sT00:00:00%s', ceil(random() * 9), zone))
                                  WHEN zone = '' THEN to_json(floor(random() * 20))
                                  ELSE to_json(chr(97 + floor(random() * 20)::int)) END)
             FROM generate_series(1, 7))::text
        WHEN dice < 0.65 THEN (SELECT format('[%s]', string_agg(random_json(depth - 1, times), ','))
                               FROM generate_series(1, floor(random() * 8)::int))
        ELSE (SELECT format('{%s}', string_agg(format('"%s": %s', key, random_json(depth - 1, times)), ','))
              FROM unnest('{a,b,a_long_name_of_a_key}'::text[]) AS key WHERE random() < 0.9)
    END;
END $$;

CREATE FUNCTION random_path(depth integer, filtered boolean, times boolean) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    path text := CASE WHEN filtered THEN pick('@', '@', '@', '$', '$root.v') ELSE pick('$', '$', '$', '$root', '$root.v') END;
    newer boolean := current_setting('server_version_num')::int >= 170000;
    dice float;
BEGIN
    FOR step IN 1 .. floor(0.7 + random() * 2.5) LOOP
        dice := random();
        path := path || CASE
            WHEN dice < 0.65 THEN pick('.a', '.a', '.b', '.b', '.a_long_name_of_a_key', '[*]', '[*]', '.*')
            WHEN dice < 0.75 THEN pick('[0]', '[last]', '[1 to last - 1]', '[0, 2 to 9]', '[-1]', '[1.7]', '[$.a]', '[1e20]')
            WHEN dice < 0.85 THEN pick('.**', '.**{1}', '.**{2 to last}', '.**{last}', '.keyvalue().value')
            WHEN depth > 0 THEN format(' ? (%s)', random_rule(depth - 1, true, times))
            ELSE '' END;
    END LOOP;
    RETURN path || CASE
        WHEN times AND newer AND random() < 0.3
            THEN pick('.date()', '.time()', '.time_tz(0)', '.timestamp()', '.timestamp_tz()', '.datetime().string()')
        WHEN times THEN pick('.datetime()', '.datetime()', '.datetime()', '.datetime().type()', '.datetime("yyyy-mm-dd")')
        WHEN random() < 0.8 THEN ''
        WHEN newer AND random() < 0.3 THEN pick('.bigint()', '.boolean()', '.decimal(4, 1)', '.integer()', '.number()', '.string()')
        ELSE pick('.size()', '.size()', '.type()', '.abs()', '.floor()', '.ceiling()', '.double()', '.keyvalue().key') END;
END $$;

CREATE FUNCTION random_operand(depth integer, filtered boolean, times boolean) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    dice float := random();
BEGIN
    RETURN CASE
        WHEN dice < 0.7 OR (times AND dice < 0.85) THEN random_path(depth, filtered, times)
        WHEN times THEN random_time() || '.datetime()'
        WHEN dice < 0.87 OR depth = 0 THEN random_scalar()
        WHEN dice < 0.95 THEN format('(%s %s %s)', random_operand(depth - 1, filtered, times), pick('+', '-', '*', '/', '%'),
                                     random_operand(depth - 1, filtered, times))
        WHEN dice < 0.98 THEN format('(%s%s)', pick('+', '-'), random_path(depth - 1, filtered, times))
        ELSE format('(%s).type()', random_rule(depth - 1, filtered, times)) END;
END $$;

CREATE FUNCTION random_rule(depth integer, filtered boolean, times boolean) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    dice float := random() * CASE WHEN depth = 0 THEN 0.75 ELSE 1 END;
    operator text := pick('==', '==', '!=', '<', '<=', '>', '>=');
BEGIN
    RETURN CASE
        WHEN dice < 0.06 THEN format('%s %s %s', pick('$.a', '$.b', '$root.a'), operator, pick('$.b', '$.a_long_name_of_a_key', '1', '"a"'))
        WHEN dice < 0.10 THEN format('exists($root%s ? (@%s == $%s))', pick('.a', '.*', '.v.*[*]'), pick('', '.a', '[*]'), pick('.a', '.b', '.*'))
        WHEN dice < 0.55 THEN format('%s %s %s', random_operand(depth, filtered, times), operator, random_operand(depth, filtered, times))
        WHEN dice < 0.69 THEN format('exists(%s)', random_operand(depth, filtered, times))
        WHEN dice < 0.75 THEN random_path(depth, filtered, times) ||
                              pick(' starts with "a"', ' starts with $root', ' like_regex "^A\\w" flag "i"', ' like_regex "." flag "q"')
        WHEN dice < 0.90 THEN format('(%s) %s (%s)', random_rule(depth - 1, filtered, times), pick('&&', '||'), random_rule(depth - 1, filtered, times))
        ELSE format(pick('!(%s)', '(%s) is unknown'), random_rule(depth - 1, filtered, times)) END;
END $$;

CREATE FUNCTION jsonpath_holds(rule jsonpath, doc jsonb) RETURNS boolean LANGUAGE plpgsql SET timezone = 'UTC' AS $$
BEGIN
    RETURN jsonb_path_match(doc -> 'v', rule, jsonb_build_object('root', doc), true) IS TRUE;
EXCEPTION WHEN feature_not_supported THEN
    RETURN false;
END $$;

-- Each rule is also tried negated, which tells false from unknown.
CREATE FUNCTION compare_rules(rules integer, documents integer, times boolean)
    RETURNS TABLE (rule text, doc jsonb, ours boolean, theirs boolean) LANGUAGE plpgsql AS $$
DECLARE
    docs jsonb[] := ARRAY(SELECT format('{"a": %s, "v": %s}', random_json(2, times), random_json(3, times))::jsonb
                          FROM generate_series(1, documents));
    mode text;
    test text;
    schema jsonb;
BEGIN
    FOR i IN 1 .. rules LOOP
        mode := pick('', '', 'strict ');
        test := random_rule(2, false, times);
        FOREACH rule IN ARRAY ARRAY[mode || test, format('%s!(%s)', mode, test)] ||
                              CASE WHEN i % 10 = 0 THEN ARRAY[mode || random_path(1, false, false)] END LOOP
            schema := format('{"properties": {"v": {"x-ckpt-rules": [{"code": "c", "check": %s}]}}}', to_json(rule));
            RETURN QUERY SELECT rule, d, ckpt.matches_schema(schema, d), jsonpath_holds(path, d)
                         FROM unnest(docs) AS d, CAST(rule AS jsonpath) AS path;
        END LOOP;
    END LOOP;
END $$;
\set ECHO all
