
-- Guarded tables. Users' dumps name the first two functions, so their names and arguments can never change.

CREATE FUNCTION ckpt.note_write(target regclass, prefixes jsonb) RETURNS boolean
    AS 'MODULE_PATHNAME', 'ckpt_note_write' LANGUAGE c VOLATILE STRICT;
COMMENT ON FUNCTION ckpt.note_write(regclass, jsonb) IS 'private: the condition of a guard''s row trigger; always false';

CREATE FUNCTION ckpt.table_guarded() RETURNS trigger
    AS 'MODULE_PATHNAME', 'ckpt_table_guarded' LANGUAGE c;
COMMENT ON FUNCTION ckpt.table_guarded() IS 'private: the function of a guard''s triggers';

CREATE FUNCTION ckpt.guard_definition(condition pg_node_tree) RETURNS TABLE (target regclass, prefixes jsonb)
    AS 'MODULE_PATHNAME', 'ckpt_guard_definition' LANGUAGE c STABLE STRICT ROWS 1;
COMMENT ON FUNCTION ckpt.guard_definition(pg_node_tree) IS 'private: what a trigger''s condition guards; no row if nothing';

CREATE PROCEDURE ckpt.table_guard(target regclass, prefix text, require text DEFAULT 'progress')
    AS 'MODULE_PATHNAME', 'ckpt_table_guard' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.table_guard(regclass, text, text)
    IS 'owner: lets a change to a table commit only with progress on a key under the prefix';

CREATE PROCEDURE ckpt.table_unguard(target regclass)
    AS 'MODULE_PATHNAME', 'ckpt_table_unguard' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.table_unguard(regclass) IS 'owner: removes a table''s guards';

CREATE PROCEDURE ckpt.table_waive(target regclass)
    AS 'MODULE_PATHNAME', 'ckpt_table_waive' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.table_waive(regclass) IS 'owner: lets this transaction change a guarded table';

CREATE VIEW ckpt.guards AS
    SELECT g.target, p.prefix COLLATE "C" AS prefix, p.require
    FROM pg_trigger AS t
    CROSS JOIN ckpt.guard_definition(t.tgqual) AS g
    CROSS JOIN jsonb_each_text(g.prefixes) AS p (prefix, require)
    WHERE t.tgfoid = 'ckpt.table_guarded()'::regprocedure AND t.tgrelid = g.target AND t.tgenabled IN ('O', 'A');
COMMENT ON VIEW ckpt.guards IS 'the guarded tables, with a row for each prefix';
GRANT SELECT ON ckpt.guards TO PUBLIC;
