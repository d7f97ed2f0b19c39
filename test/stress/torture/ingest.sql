-- The workers of some streams also ingest three records for each row that they copy. The second is bad, in one of four
-- ways. A cursor's records go straight into their partition, and a bookmark's through the partitioned table.

CALL ckpt.kind_create('public.reading', '{"required": ["unit"]}');

CREATE TABLE ingested (
    stream  integer,
    line    bigint CHECK (line > 0),
    reading public.reading,
    PRIMARY KEY (stream, line)
) PARTITION BY LIST (stream);

CREATE VIEW ingesting_streams AS SELECT * FROM streams WHERE to_regclass('public.ingested_' || stream) IS NOT NULL;

CREATE PROCEDURE start_ingesting() LANGUAGE plpgsql AS $$
DECLARE
    source streams;
BEGIN
    FOR source IN SELECT * FROM streams WHERE kind <> 'batch' LOOP
        CALL add_guarded_partition('ingested', source.stream::text, source.key);
    END LOOP;
    FOR source IN SELECT * FROM ingesting_streams LOOP
        CALL ckpt.table_guard('ingested', source.key);
    END LOOP;
END $$;

-- The SQLSTATE that a line is rejected with, or NULL.
CREATE FUNCTION fault_of(line bigint) RETURNS text
RETURN CASE WHEN line % 3 = 2 THEN ('{22P02,23514,23514,23505}'::text[])[line % 4 + 1] END;

CREATE FUNCTION source_line(stream integer, line bigint) RETURNS bytea
RETURN convert_to(format(CASE WHEN fault_of(line) IS NULL THEN '{"stream": %s, "line": %s, "reading": {"unit": 1}}'
                              WHEN line % 4 = 0 THEN '{"stream": %s, "line": %s'
                              WHEN line % 4 = 1 THEN '{"stream": %s, "line": %s, "reading": {}}'
                              WHEN line % 4 = 2 THEN '{"stream": %s, "line": -%s}'
                              ELSE '{"stream": %s, "line": %3$s}' END, stream, line, line - 1), 'UTF8');

CREATE PROCEDURE ingest_rows(kind text, stream integer, key text, reached bigint, last bigint) LANGUAGE plpgsql AS $$
DECLARE
    lines bytea := (SELECT string_agg(source_line(stream, n), E'\n') FROM generate_series(3 * reached + 1, 3 * last) AS n);
    target regclass := CASE kind WHEN 'cursor' THEN 'ingested_' || stream ELSE 'ingested' END;
BEGIN
    PERFORM ckpt.ingest_lines(key, target, lines, 'source', 3 * reached + 1, max_rejects => 1000);
END $$;
