-- A control that the checker must reject: the usual loader without ckpt. It has leases, and it commits the rows
-- and the position together, but no write looks at who owns the stream.

CREATE TABLE positions AS SELECT key, 0::bigint AS reached, 0::numeric AS token, now() AS expires FROM streams;

CREATE FUNCTION take_over(stream integer, key text, holder text, seconds float8, force boolean, token numeric)
RETURNS numeric LANGUAGE sql AS $$
    WITH taken AS (
        UPDATE positions AS p
        SET token = coalesce(take_over.token, nextval('arrivals')), expires = now() + seconds * interval '1 s'
        WHERE p.key = take_over.key AND (force OR expires < now())
        RETURNING p.token)
    INSERT INTO takeovers (stream, token) SELECT take_over.stream, taken.token FROM taken RETURNING token;
$$;

CREATE PROCEDURE renew_or_release(key text, token numeric, seconds float8) LANGUAGE sql AS $$
    UPDATE positions SET expires = now() + coalesce(seconds, 0) * interval '1 s' WHERE key = $1 AND token = $2;
$$;

CREATE FUNCTION read_position(kind text, key text, OUT reached bigint, OUT version numeric) LANGUAGE sql AS $$
    SELECT reached, token FROM positions WHERE key = $2;
$$;

CREATE PROCEDURE copy_rows(kind text, stream integer, key text, token numeric, reached bigint, version numeric,
                           next_values text[], batch jsonb) LANGUAGE sql AS $$
    UPDATE positions SET reached = $5 + coalesce(cardinality(next_values), jsonb_array_length(batch -> 'entries'))
    WHERE key = $3;
    INSERT INTO sink (stream, n, token, value)
    SELECT stream, n, $4, source_value(stream, n)
    FROM positions AS p, generate_series($5 + 1, p.reached) AS n WHERE p.key = $3;
$$;
