-- Each argument of each call on fences, leases, cursors and batches, replaced in turn by bad and borderline values.
\i test/lib/helpers.sql
\i test/lib/batches.sql
\pset format unaligned
\pset tuples_only on

CREATE VIEW arguments AS
SELECT proname::text AS call, prokind = 'p' AS is_procedure, name
FROM pg_proc, unnest(proargnames[:pronargs]) AS name
WHERE pronamespace = 'ckpt'::regnamespace
  AND proname ~ '^(lease|fence|cursor_(get|advance|rewind)$|commit_outcome|batch_commit|batch_abort)';

CREATE TABLE good (name text, value text, only_for text);
INSERT INTO good VALUES
    ('key', $$'k'$$), ('holder', $$'ann'$$), ('ttl', $$'1 hour'$$), ('force', 'true'), ('timeout', $$'1 min'$$),
    ('fencing_token', '5'), ('skip', '1'), ('expected', '0'), ('checkpoint_id', '2'), ('digest', $$'d'$$),
    ('allow_replay', 'true');
INSERT INTO good VALUES
    ('checkpoint_id', '0', 'cursor_rewind'),
    ('batch', $$batch_of('s', 1, 0, 0, '1/1')$$, 'batch_commit'),
    ('batch', $$abort_of('s', 1, 1)$$, 'batch_abort');

-- The SQLSTATE of a call on an empty catalog, which it leaves empty. A repair is given its key first.
CREATE FUNCTION state_with(called text, argument text, bad text, OUT state text) LANGUAGE plpgsql AS $$
BEGIN
    IF called IN ('cursor_rewind', 'fence_reset') THEN
        PERFORM state_of(format('SELECT ckpt.fence_check(%s, 1)', CASE argument WHEN 'key' THEN bad ELSE '''k''' END));
    END IF;
    SELECT state_of(format('%s ckpt.%s(%s)', CASE WHEN bool_or(is_procedure) THEN 'CALL' ELSE 'SELECT' END, called,
                           string_agg(name || ' => ' || CASE WHEN name = argument THEN bad ELSE value END, ', ')))
    INTO state
    FROM arguments AS a,
         LATERAL (SELECT value FROM good AS g WHERE g.name = a.name AND coalesce(only_for, called) = called
                  ORDER BY only_for LIMIT 1) AS chosen
    WHERE a.call = called;
    RAISE sqlstate 'UNDO0';
EXCEPTION WHEN sqlstate 'UNDO0' THEN
END $$;

CREATE FUNCTION try(argument text, VARIADIC bad text[]) RETURNS TABLE (value text, state text, calls text)
LANGUAGE sql
BEGIN ATOMIC
    SELECT value, state, string_agg(call, ' ' ORDER BY call)
    FROM unnest(bad) WITH ORDINALITY AS b (value, n), arguments, state_with(call, name, value) AS state
    WHERE name = argument
    GROUP BY n, value, state ORDER BY n, state;
END;

-- With good values every call succeeds, but for the renewal of a lease that nobody holds.
SELECT state, string_agg(call, ' ' ORDER BY call)
FROM (SELECT DISTINCT call FROM arguments) AS calls, state_with(call, NULL, NULL) AS state
GROUP BY state ORDER BY state;

-- NULL is 22004, unless the argument is optional. Repairs then warn, in no fixed order, that they found no key.
SET client_min_messages = error;
SELECT name, state, calls FROM (SELECT DISTINCT name FROM arguments) AS names, try(name, 'NULL') ORDER BY 1, 2;

-- Keys and holders are measured in bytes.
SELECT value, state, cardinality(string_to_array(calls, ' ')) AS calls
FROM try('key', $$''$$, $$repeat('k', 2000)$$, $$repeat('k', 2001)$$, $$repeat(U&'\00e9', 1000)$$,
         $$repeat(U&'\00e9', 1000) || 'k'$$, $$E'a\nb'$$, 'chr(1)', 'chr(31)', 'chr(127)', 'chr(128)', 'chr(159)',
         'chr(160)', $$' '$$, $$'%_''";--'$$);
SELECT * FROM try('holder', $$''$$, $$repeat('h', 256)$$, $$repeat('h', 257)$$, $$repeat(U&'\00e9', 129)$$);

-- The longest key fits an index even where it cannot be compressed.
SELECT left(string_agg(encode(sha512(int4send(n)), 'base64'), ''), 2100) AS noise FROM generate_series(1, 30) AS n \gset
SELECT left(translate(:'noise', E'\n', ''), 2000) AS key \gset
SELECT ckpt.cursor_advance(:'key', 0, 1, ckpt.lease_acquire(:'key', left(:'key', 256), '1 hour'));
SELECT octet_length(key), key = :'key', octet_length(holder), checkpoint_id FROM ckpt.status;

-- Numbers are never rounded or wrapped.
\set not_u64 '''-1'', ''1.5'', ''0.1'', ''18446744073709551616'', ''1e100'', $$''NaN''$$, $$''Infinity''$$, $$''-Infinity''$$'
SELECT DISTINCT name, state, calls
FROM unnest(ARRAY['fencing_token', 'expected', 'checkpoint_id', 'skip']) AS name, try(name, :not_u64) ORDER BY 1, 2;
SELECT * FROM try('fencing_token', '0', '1', '5.000', '18446744073709551615');
SELECT * FROM try('checkpoint_id', '0', '18446744073709551615');
SELECT * FROM try('expected', '2', '18446744073709551615');
SELECT * FROM try('skip', '0');

SELECT * FROM try('ttl', $$'0'$$, $$'-1 s'$$, $$'1 day -25 hours'$$, $$'1 microsecond'$$, $$'100 years'$$);
SELECT * FROM try('ttl', $$'1000000 years'$$);
SELECT * FROM try('timeout', $$'0'$$, $$'-1 s'$$, $$'1 day -25 hours'$$, $$'100 days'$$, $$'1000000 years'$$,
                  $$'-1000000 years'$$);
SELECT * FROM try('digest', $$''$$, $$sha512('')$$, $$sha512('') || 'x'$$);
SELECT * FROM try('batch', $$'null'$$, $$'1'$$, $$'[]'$$, $$'{}'$$, $$to_jsonb(batch_of('s', 1, 0, 0, '1/1')::text)$$,
                  $$batch_of('s', 0, 0, 0, '1/1')$$, $$abort_of('s', 1, 0)$$);
