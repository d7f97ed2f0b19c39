
DROP FUNCTION ckpt.kind_definition(oid);
