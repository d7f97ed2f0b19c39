
-- Most of the time that storing a large document takes is compressing it, which lz4 does several times as fast.
-- This part comes after all tables.

DO $$
DECLARE
    document record;
BEGIN
    FOR document IN SELECT relation, attname
                    FROM ckpt.own_relations JOIN pg_attribute ON attrelid = relation
                    WHERE relkind = 'r' AND atttypid = ANY ('{jsonb, bytea, text[]}'::regtype[]) AND attcompression = ''
                      AND (SELECT 'lz4' = ANY (enumvals) FROM pg_settings WHERE name = 'default_toast_compression')
    LOOP
        EXECUTE format('ALTER TABLE %s ALTER %I SET COMPRESSION lz4', document.relation, document.attname);
    END LOOP;
END $$;
