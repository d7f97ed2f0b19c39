-- The catalog can be distributed by key only while every unique index of a per-key table starts with the key.
CREATE TEMP VIEW unique_indexes AS
    SELECT t.relname AS table_name, i.indisprimary AS is_primary, a.attname AS first_column
    FROM pg_class AS t
    LEFT JOIN pg_index AS i ON i.indrelid = t.oid AND i.indisunique
    LEFT JOIN pg_attribute AS a ON a.attrelid = t.oid AND a.attnum = i.indkey[0]
    WHERE t.relnamespace = 'ckpt'::regnamespace AND t.relkind IN ('r', 'p');

-- Only grants, migrations and prefix pauses are not per key. Every shard has all of them. Files go by their files_key.
SELECT table_name, first_column FROM unique_indexes WHERE first_column IS DISTINCT FROM 'key' ORDER BY 1;

-- No table is without a primary key.
SELECT table_name FROM unique_indexes GROUP BY 1 HAVING bool_or(is_primary) IS NOT TRUE;
