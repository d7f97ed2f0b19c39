
DROP PROCEDURE ckpt.kind_create(text, jsonb, jsonb, text, boolean);
