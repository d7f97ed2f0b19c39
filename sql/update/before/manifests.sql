
ALTER TABLE ckpt.manifest_data
    ADD other_time timestamptz,
    ADD taken_at timestamptz GENERATED ALWAYS AS (coalesce(other_time, stored_at)) STORED,
    ADD tags jsonb,
    ADD files_key text COLLATE "C",
    ADD file_list bigint;

DROP FUNCTION ckpt.manifest_put(text, text, jsonb, text, numeric, text);
