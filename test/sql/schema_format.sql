-- Each format, with strings that are of it and strings that are not.
\pset format unaligned
\pset tuples_only on

CREATE FUNCTION is_of(format text, string text, draft text = '2020-12') RETURNS boolean
RETURN ckpt.matches_schema(jsonb_build_object('format', format), to_jsonb(string), draft => draft, formats => true);

CREATE TABLE cases (format text, yes text[], no text[]);
INSERT INTO cases VALUES
    ('date', '{2024-02-29,2000-02-29,0000-12-31}',
     '{"",2023-02-29,1900-02-29,2024-04-31,2024-00-01,2024-13-01,2024-01-00,2024-1-01,2024-01-011,today}'),
    ('time', '{00:00:00Z,12:30:59.000001+05:45,23:59:60z,18:59:60-05:00,00:59:60+01:00}',
     '{12:30:00,24:00:00Z,12:60:00Z,12:30:60Z,23:59:60+01:00,12:30:00.Z,12:30:00+05,12:30:00+24:00,12:30:00ZZ}'),
    ('date-time', '{2024-02-29T12:30:00Z,2016-12-31t23:59:60.5z}',
     '{"2024-02-29 12:30:00Z",2024-02-30T12:30:00Z,2024-02-29T12:30:00,2024-02-29}'),
    ('duration', '{P1Y2M3DT4H5M6S,P2M3D,PT90M,P0D,P6W}', '{"",P,PT,P1DT,P1Y3D,P1D2M,PT1D,PT1S2S,P1W1D,P1WT1H,PT1.5S,P1}'),
    ('ipv4', '{0.0.0.0,192.0.2.255}', '{192.0.2,192.0.2.256,192.0.2.01,192.0.2.1.,192.0.2.1000,192.0.2.1/24}'),
    ('ipv6', '{::,::1,2001:DB8::,1:2:3:4:5:6:7:8,1:2:3:4:5:6:7::,::ffff:192.0.2.1,1:2:3:4:5:6:192.0.2.1}',
     '{"",:,:::,1:,1::2::3,12345::,1:2:3:4:5:6:7,1:2:3:4:5:6:7:8:9,1:2:3:4::5:6:7:8,192.0.2.1,fe80::1%eth0}'),
    ('hostname', ARRAY['db-1.Example.org', '1', 'xn--bcher-kva.example', 'XN--BCHER-KVA', repeat('a', 63),
                       repeat('a.', 126) || 'a'],
     ARRAY['', 'a.', 'a..b', '-a', 'a-', 'a_b', 'bücher', 'xn--9', 'xn--a', 'xn--99999999a', 'xn--99999999999999',
           repeat('a', 64), repeat('a.', 126) || 'ab']),
    ('idn-hostname', ARRAY['bücher.example', '例え。テスト', 'שלום.example', 'col·legi.cat', repeat('ü', 57), '𠀀.example'],
     ARRAY['', 'bücher.', 'ü-', 'üa--b', 'ü_', 'ü.a_b', 'Ü', '☃', U&'\0301a', 'a·b', U&'a\200Db', 'aש', '1a.שלום',
           repeat('ü', 58), repeat('ü', 64), repeat('ü.', 32) || 'a']),
    ('email', ARRAY['first.last+tag@example.org', '"a \"b\" @"@example.org', 'a@[192.0.2.1]', 'a@[IPv6:::1]',
                    repeat('a', 64) || '@b'],
     ARRAY['a', 'a@', '@b', '.a@b', 'a..b@c', 'a b@c', '"a@b', 'a@b@c', 'a@[::1]', 'a@[192.0.2.1]b', 'jürgen@b',
           repeat('a', 65) || '@b']),
    ('idn-email', '{jürgen@bücher.example,a@b}', ARRAY['jürgen', 'jürgen@☃', '"\ü"@b']),
    ('uri', '{s3://bucket/a%20b?x=/?#y,urn:a:b,file:///a,a:,ftp://u:p@[::1]:21,a://[v1.x]}',
     '{"",/a,//a,1a:b,"a:b c",a:%2,a:ü,a:#b#,a://b:c,a://[::1,a://[::1]b,a://[v.x],a://b@c@d,a://[@b,a:[b]}'),
    ('uri-reference', '{"",../a,//a,?b,#c,a/b:c,a:b}', '{1:b,%,ü,"a b"}'),
    ('iri', ARRAY['https://bücher.example/🐉?ü#ü', U&'a:?\E000'], ARRAY['ü', 'ü:a', U&'a:\E000', U&'a:\0085', U&'a:\FFFF']),
    ('iri-reference', '{ü,//ü/ü}', '{"ü ü"}'),
    ('uri-template', ARRAY['', '/ü/{id}{?a.b,%41:9999,c*}#x'], ARRAY['{', '}', '{}', '{a', '{a.}', '{a:0}', '{a*:1}', 'a b']),
    ('uuid', '{0a1b2c3d-4E5F-6071-8293-a4b5c6d7e8f9}',
     '{0a1b2c3d4e5f60718293a4b5c6d7e8f9,0a1b2c3d-4e5f-6071-8293-a4b5c6d7e8fg,0a1b2c3d4-e5f-6071-8293-a4b5c6d7e8f9}'),
    ('json-pointer', '{"",/,/a~0~1/ü}', '{a,#/a,/~,/~2}'),
    ('relative-json-pointer', '{0,10/a,1#,0-1/a,0+2#}', '{"",01,-1,0+,1#/a,/a}'),
    ('regex', ARRAY['', '^(?<n>a|[\-\d])+?\k<n>$', repeat('(', 100000) || repeat(')', 100000)], ARRAY['(', '\k<n>']),
    ('no-such-format', '{"",a}', '{}');

SELECT count(*) FROM cases;
SELECT format, string, want
FROM cases, LATERAL (SELECT unnest(yes), true UNION ALL SELECT unnest(no), false) AS strings (string, want)
WHERE is_of(format, string) IS DISTINCT FROM want;

-- Where the drafts differ. A draft also knows the formats of later ones.
SELECT draft, is_of('hostname', 'xn--9', draft), is_of('relative-json-pointer', '0+1', draft), is_of('uuid', 'a', draft)
FROM unnest('{04,06,07,2019-09,2020-12}'::text[]) AS draft;

-- Long strings, which would not end if a parser were quadratic.
SELECT format, is_of(format, start || repeat(unit, 500000) || ending)
FROM (VALUES ('uri', 'a:', '%20/', ''), ('uri-template', '', '{a}', '{'), ('json-pointer', '', '/~0', ''),
             ('ipv6', '', '1', ''), ('email', '', 'a.', 'a@b'), ('idn-hostname', '', 'ü.', 'a'),
             ('duration', 'P', '9', 'D'), ('regex', '(a)', '\1', '')) AS given (format, start, unit, ending);
