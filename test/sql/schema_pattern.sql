-- Patterns are ECMA-262's, whichever way runs them.
\i test/lib/helpers.sql
\pset format unaligned
\pset tuples_only on

CREATE FUNCTION matches(pattern text, string text) RETURNS boolean
RETURN ckpt.matches_schema(jsonb_build_object('pattern', pattern), to_jsonb(string));

-- Each pattern with strings that it matches, and strings that it does not.
CREATE TABLE cases (pattern text, yes text[], no text[]);
INSERT INTO cases VALUES
    -- Rows of runs
    ('', '{"",a}', '{}'),
    ('.*', ARRAY['', E'\n'], '{}'),
    ('.+', ARRAY['a', 'é', E'\na'], ARRAY['', E'\n\r', U&'\2028']),
    ('^x-', '{x-,x-a}', '{x,y-a,ax-}'),
    ('^abc$', '{abc}', ARRAY['ab', 'abcd', E'abc\n']),
    ('\.json$', '{.json,é.json}', '{json,a.jsonl}'),
    ('^sha:[0-9a-f]{40}$', ARRAY['sha:' || repeat('0f', 20)],
     ARRAY['sha:' || repeat('0', 41), 'sha:g' || repeat('0', 39), 'sha:' || repeat('0', 39) || 'G']),
    ('^(\d+)\.(\d{1,2})-?[a-z]*$', '{10.2,1.22-rc,1.2a}', '{1.,.1,1.222,111,1111,1.2-A}'),
    ('^.{2,3}$', '{ab,éé,🐉🐉🐉}', ARRAY['é', 'abcd', E'a\n']),
    ('^[^/]+/[^/]+$', '{a/b,é/é}', '{a/b/c,/ab}'),
    ('^[a-z]+[a-c]$', '{za}', '{az}'),
    ('^[acegikmoq]+$', '{aq}', '{ab}'),
    ('a*b?\d+x*', '{1,-1}', '{abx}'),
    -- Where PCRE2's own meaning is another
    ('^\s$', ARRAY[E'\x0b', U&'\00A0', U&'\FEFF', U&'\2029'], ARRAY[U&'\0085', U&'\180E']),
    ('^[\S\n]$', ARRAY['é', E'\n'], ARRAY[' ', U&'\3000']),
    ('^\w\W\d\D$', '{_é1٣}', '{éé1a,a-٣a}'),
    ('\bé|a\B', '{aé,ab}', '{é,a}'),
    ('^\v\cj\x41\u00e9\u{1F409}\uD83D\uDC09[\b]\0?$', ARRAY[E'\x0b\nAé🐉🐉\b'], ARRAY[E'\n\nAé🐉🐉\b']),
    ('^[^]$|a[]', ARRAY[E'\n'], '{"",aa}'),
    ('^[\u0080-\uDBFF]$|\uD83D\u0041', '{é}', '{🐉,🐉A}'),
    ('^\p{Letter}\P{Lu}\p{gc=LC}[\p{Script=Greek}\p{digit}]\p{scx=Latn}\p{Assigned}\p{Alpha}$',
     '{éaAΩa!a,éaA٣a!a}', '{éAAΩa!a,éaAaa!a}'),
    ('^(?:(a)|b)\1+$', '{b,aa}', '{a,ba}'),
    ('^\1(a\1)$', '{a}', '{aa}'),
    ('^(?<quote>[''"])(?<word>\w*?)\k<quote>$', ARRAY['"a"'], ARRAY['"a''']),
    ('^(?:(\w)(?!.*\1))+$', '{abc}', '{aba}'),
    ('^(?:(["|]).\1|-)+$', '{|a|-|b|}', ARRAY['|a"']),
    ('(?<=a|bc)(?<!ba)x(?=y)', '{axy,bcxy}', '{baxy,cxy,ax}'),
    ('^a|', '{b}', '{}'),
    ('^(a|[0-9]|\n){2,3000}$', '{a1}', '{a,ab}'),
    ('^.{2,100000}$', ARRAY['éé', repeat('é', 100000)], ARRAY['é', repeat('é', 100001)]),
    ('^é{70000,}$', ARRAY[repeat('é', 70000)], ARRAY[repeat('é', 69999)]),
    ('^[' || repeat('\p{Lu}', 200) || ']+$', '{AÉ}', '{Aé}'),
    ('^é{0,2147483647}$', '{é}', '{a}'),
    -- PCRE2 10.42 misses these matches when it may skip starts
    ('(?=a)b?a', '{a}', '{b}'),
    ('(?:a|).b*c', '{acx}', '{c}'),
    -- Annex B
    ('^\&\_\é]{}a{,2}$', ARRAY['&_é]{}a{,2}'], '{&_é}'),
    ('^[\w-.]+\041[\1-\11]$', ARRAY[E'a-.!\t'], ARRAY[E'a,!\t']);

-- A pattern gets machine code after some use, so each short string is tried often.
CREATE VIEW wrong AS
SELECT DISTINCT pattern, left(string, 20), want
FROM cases, LATERAL (SELECT unnest(yes), true UNION ALL SELECT unnest(no), false) AS strings (string, want),
     generate_series(1, CASE WHEN length(string) < 100 THEN 70 ELSE 1 END) AS round
WHERE matches(pattern, string || left('', round)) IS DISTINCT FROM want;

-- Strings on which plain backtracking runs out of stack or time.
CREATE VIEW hard AS
SELECT pattern, matches(pattern, string) AS without_ending, matches(pattern, string || ending) AS with_ending
FROM (VALUES ('^(a|b)*$', repeat('ab', 1000000), '!'),
             ('^(ab|c)*$', repeat('ab', 500000), '!'),
             ('^(a+)+$', repeat('a', 50), '!'),
             ('^(\w+\s?)*$', repeat('word ', 5000), '!'),
             ('\s+$', repeat(' ', 50000), '!'),
             ('^(?:a{1,9}b?){1,40}$', repeat('a', 200), '!'),
             ('^(.)(?:\1b?)*$', repeat('a', 20000), '!')) AS given (pattern, string, ending);

TABLE wrong;
TABLE hard;
SET ckpt.use_pcre2_jit = off;
TABLE wrong;
TABLE hard;
RESET ckpt.use_pcre2_jit;

-- Where no way ends, there is an error and no guess.
SELECT report_of($$SELECT matches('^(a+)+\1$', repeat('a', 60) || '!')$$);

-- Short patterns that compile to much code are bounded together.
SELECT report_of($$SELECT ckpt.matches_schema(jsonb_build_object('patternProperties', jsonb_object_agg('(\d\w){800}' || n, false)), '{}')
                   FROM generate_series(1, 6000) AS n$$);

-- A long match can be cancelled, and the pattern works afterwards.
BEGIN;
SET LOCAL statement_timeout = '100ms';
SELECT matches('^(?:(?=.*é).)*$', repeat('a', 5000000) || 'é');
ROLLBACK;
SELECT matches('^(?:(?=.*é).)*$', repeat('a', 50000) || '!');

-- Patterns that are refused, and whether they are of the format regex.
SELECT left(pattern, 24), ckpt.matches_schema('{"format": "regex"}', to_jsonb(pattern), formats => true), state,
       substring(concat_ws(' ', message, detail) FROM '(?:PCRE2 cannot run it|[^:]*at character \d+|it is longer.*)')
FROM unnest(ARRAY['é(', 'a)', '[a', 'a\', '*a', 'a**', 'a++', '^*', '(?=a)*', 'a{2,1}', '[b-a]', '[a-\q]',
                  '(*ACCEPT)', '(?i)a', '(?>a)', '(?#a)', '(?R)', '(?C1)', '\Aa', 'a\z', '\Qa\E', '\C', '[[:alpha:]]',
                  '\x4', '\u12', '\u{110000}', '\c1', '\pL', '\p{Greek}', '\p{sc=Nowhere}', '\p{sc=a:b}', '\p{L',
                  '(?<1>a)', '(?<n>a)(?<n>b)', '(a)\2', '(?<n>a)\k<m>',
                  '^(?:(a)|b)*\1$', '(a*)*\1', '(?=((?:|a)*))\1', '(?<=(a))\1', '(?<=a+)b', '(?:(?:ab){4000}){4000}',
                  repeat('(', 201) || repeat(')', 201), repeat('a', 300000)]) AS pattern,
     error_of(format('SELECT matches(%L, %L)', pattern, ''));

-- What is taken leniently is not of the format regex.
SELECT pattern, ckpt.matches_schema('{"format": "regex"}', to_jsonb(pattern), formats => true), matches(pattern, '')
FROM unnest(ARRAY['\&', '\-', ']', 'a{', '[\w-.]', '\01']) AS pattern;

-- A pattern of another dialect gets its rewrite, where one is known.
SELECT pattern, hint
FROM unnest(ARRAY['(?i)^[a-f0-9_x]+\.json$', '^a(?i:b(?-i)c)d(?<name>e)', '\Aa\Z|b\z', '(?P<x>é)(?P=x)', '(?s)a.[.]', '(?m)^a$',
                  E'(?x) a [ ] # one\n b\\ ', '^[[:alpha:][:digit:]_]++$', '(?>a)(?#b)\h', '\pL\P{Greek}\x{e9}+', '(?i)[^]a]',
                  '(?i)é', '(?i)[0-z]', '(?i)(a)\1', '(?R)', 'a)']) AS pattern,
     error_of(format('SELECT matches(%L, %L)', pattern, ''));

-- Patterns whose code is too large for PCRE2's 8-bit library
SELECT string_agg('wörd' || n, '|') AS words FROM generate_series(1, 20000) AS n \gset
SELECT matches('^(' || :'words' || ')$', word), matches('^(?!(?:' || :'words' || ')$)', word), matches('(' || :'words' || ')\1', word)
FROM unnest(ARRAY['wörd7', 'wörd20000', 'wörd20001', 'word7', 'a wörd7wörd7']) AS word;
SELECT matches('^(?:ab){40000}$', repeat('ab', n)) FROM generate_series(39999, 40000) AS n;
SELECT matches(repeat('\S', 10000), repeat('a', 10000)), matches('^(?:a+)+b$|^(?:xy){20000}', repeat('a', 100));
