\i test/lib/helpers.sql
\i test/lib/terse.sql

-- How a stands beside b, as watermark_advance tells it: by whether it takes the one after the other.
CREATE FUNCTION order_of(a jsonb, b jsonb) RETURNS text LANGUAGE sql
RETURN (SELECT CASE WHEN state = 'KP002' THEN '<' WHEN message ~ 'cannot be compared' THEN 'incomparable'
                    WHEN hint ~ 'nothing new' THEN '=' WHEN hint ~ 'back' THEN '>' ELSE message END
        FROM error_of(format($$SELECT ckpt.watermark_advance('none', %L, %L, 1)$$, a, b)));

SELECT a, order_of(a::jsonb, b::jsonb), b FROM (VALUES
    ('9', '10'), ('1', '1.00'), ('-2', '-1.5'), ('9007199254740992', '9007199254740993'), ('1e30', '1e-30'),
    ('"9"', '"10"'), ('"B"', '"a"'), ('""', '"a"'), ('"a"', '"a "'), ('1', '"1"'),
    ('[1, 9]', '[2, 0]'), ('[1, "b"]', '[1, "a"]'), ('[1, 2]', '[1.0, 2]'),
    ('[1]', '1'), ('[1]', '[1, 2]'), ('[1, 1]', '[2, "a"]'), ('[1, 1]', '["a", 2]')) AS pairs (a, b);

-- Instants, to the last digit.
SELECT a, order_of(to_jsonb(a), to_jsonb(b)), b FROM (VALUES
    ('2026-10-25T02:30:00+02:00', '2026-10-25T02:15:00+01:00'),
    ('2026-01-01T00:00:00Z', '2025-12-31 19:00:00-05'),
    ('2026-01-01T00:00:00Z', '2026-01-01T00:00:00.000-00:00'),
    ('1900-01-01T00:19:32+00:19:32', '1900-01-01T00:00:00Z'),
    ('2026-01-01T00:00:00.5Z', '2026-01-01T00:00:00.45Z'),
    ('2026-01-01T00:00:00Z', '2026-01-01T00:00:00.000000000000000000000001Z'),
    ('2026-01-01T00:00:00.9999999Z', '2026-01-01T00:00:01Z'),
    ('2016-12-31T23:59:60Z', '2017-01-01T00:00:00Z'),
    ('0000-01-01T00:00:00+23:59', '9999-12-31T23:59:59-23:59'),
    ('2024-02-29T00:00:00Z', '2024-03-01T00:00:00Z'),
    ('2026-01-02T00:00:00', '2026-01-10 00:00:00')) AS pairs (a, b);

-- None of these is a timestamp with a zone.
SELECT string_agg(DISTINCT order_of('"2000-01-01T00:00:00Z"', to_jsonb(other)), ' ') FROM unnest(ARRAY[
    '2026-01-01', '2026-01-01T00:00:00', '2026-01-01T00:00Z', '2026-01-01t00:00:00Z', '2026-01-01T00:00:00z',
    '2026-01-01T00:00:00+0100', '2026-01-01T00:00:00+1', '2026-01-01T00:00:00+01:', '2026-01-01T00:00:00.Z',
    '2026-01-01T00:00:00Z ', ' 2026-01-01T00:00:00Z', '2026-02-29T00:00:00Z', '2026-00-01T00:00:00Z',
    '2026-13-01T00:00:00Z', '2026-01-00T00:00:00Z', '2026-01-01T24:00:00Z', '2026-01-01T00:60:00Z',
    '2026-01-01T00:00:61Z', '12026-01-01T00:00:00Z', '2026-01-01T00:00:00+00:00 BC', 'infinity', '']) AS other;

-- Random pairs, many of them close, as sessions in two time zones spell them, agree with timestamptz.
CREATE FUNCTION spelled(instant timestamptz, zone text) RETURNS jsonb LANGUAGE plpgsql SET timezone = 'UTC' AS $$
BEGIN
    PERFORM set_config('timezone', zone, true);
    RETURN to_jsonb(instant);
END $$;
SELECT setseed(0.5);
SELECT expected, bool_and(order_of(spelled(a, 'Asia/Kathmandu'), spelled(b, 'America/St_Johns')) = expected)
FROM (SELECT a, a + round((random() - 0.5) * 10 ^ (random() * 14)) * interval '1 us' AS b
      FROM (SELECT timestamptz '1850-01-01' + random() * interval '300 years' FROM generate_series(1, 2000)) AS t (a)) AS pairs,
     LATERAL (SELECT CASE WHEN a < b THEN '<' WHEN a = b THEN '=' ELSE '>' END AS expected) AS e
GROUP BY expected ORDER BY expected COLLATE "C";
