-- Row triggers on the private tables fire for ckpt's own writes.
\i test/lib/helpers.sql
\i test/lib/teams.sql
\i test/lib/terse.sql

-- A copy of each table, kept by a trigger alone, stays equal to it.
CREATE VIEW private AS
    SELECT oid::regclass AS name FROM pg_class WHERE relnamespace = 'ckpt'::regnamespace AND relkind = 'r';
CREATE TABLE copies (name regclass, copy text);
CREATE TABLE fired (operation text);
CREATE FUNCTION keep_copy() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM copies WHERE name = TG_RELID AND copy = OLD::text;
    ASSERT FOUND = (TG_OP <> 'INSERT');
    INSERT INTO copies SELECT TG_RELID, NEW::text WHERE TG_OP <> 'DELETE';
    INSERT INTO fired VALUES (TG_OP);
    RETURN NULL;
END $$;
CREATE FUNCTION rows_of(name regclass) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY EXECUTE format('SELECT t::text FROM %s AS t', name);
END $$;
BEGIN;
SELECT DISTINCT state_of(format(
    'CREATE TRIGGER keep_copy AFTER INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW EXECUTE FUNCTION keep_copy()', name))
FROM private;
CALL fill_every_table('a');
CALL ckpt.migration_register('source', 1, 'bookmark_step(jsonb)');
CALL ckpt.migration_register('source', 1, 'bookmark_step(jsonb)');
CALL ckpt.grant_access('pg_monitor', 'read');
CALL ckpt.grant_access('pg_monitor', 'write');
CALL ckpt.cursor_rewind(key_of('a'), 2);
SELECT ckpt.prune('0', 1);
SELECT count(*) AS differences FROM (SELECT name, rows_of(name) AS copy FROM private) AS originals
FULL JOIN copies USING (name, copy) WHERE originals.copy IS NULL OR copies.copy IS NULL;
SELECT name AS empty FROM private EXCEPT SELECT name FROM copies;
SELECT DISTINCT operation FROM fired ORDER BY 1;
ROLLBACK;

-- Conditions, column lists, transition tables and deferred triggers work as for an UPDATE.
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE '% %', TG_NAME, CASE WHEN TG_NAME = 'transition' THEN '' ELSE NEW.cursor_id::text END;
    IF TG_NAME = 'transition' THEN
        RAISE NOTICE 'from %', (SELECT cursor_id FROM before);
    END IF;
    RETURN NEW;
END $$;
\set VERBOSITY terse
SELECT ckpt.cursor_advance('k', 0, 1, 1);
CREATE TRIGGER moved BEFORE UPDATE OF cursor_id ON ckpt.key_data FOR EACH ROW EXECUTE FUNCTION announce();
CREATE TRIGGER third AFTER UPDATE ON ckpt.key_data FOR EACH ROW WHEN (NEW.cursor_id = 3) EXECUTE FUNCTION announce();
SELECT ckpt.fence_check('k', 1);
SELECT ckpt.cursor_advance('k', 1, 2, 1);
SELECT ckpt.cursor_advance('k', 2, 3, 1);
DROP TRIGGER moved ON ckpt.key_data;
DROP TRIGGER third ON ckpt.key_data;
CREATE TRIGGER transition AFTER UPDATE ON ckpt.key_data REFERENCING OLD TABLE AS before
    FOR EACH ROW EXECUTE FUNCTION announce();
CREATE CONSTRAINT TRIGGER deferred AFTER UPDATE ON ckpt.key_data INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION announce();
BEGIN;
SELECT ckpt.cursor_advance('k', 3, 4, 1);
COMMIT;
ALTER TABLE ckpt.key_data DISABLE TRIGGER transition, DISABLE TRIGGER deferred;
SELECT ckpt.cursor_advance('k', 4, 5, 1);

-- A BEFORE trigger cannot drop or change what the call then reports as written.
CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_ARGV[0] = 'skip' THEN
        RETURN NULL;
    END IF;
    NEW.fence := 1;
    RETURN NEW;
END $$;
CREATE TRIGGER meddle BEFORE INSERT OR UPDATE ON ckpt.key_data FOR EACH ROW EXECUTE FUNCTION meddle(skip);
SELECT with_each('SELECT ckpt.fence_check(%L, 9)', 'k', 'new');
CREATE OR REPLACE TRIGGER meddle BEFORE INSERT OR UPDATE ON ckpt.key_data FOR EACH ROW EXECUTE FUNCTION meddle(change);
SELECT with_each('SELECT ckpt.fence_check(%L, 9)', 'k', 'new');
DROP TRIGGER meddle ON ckpt.key_data;
CALL ckpt.bookmark_put('b', 'o', 1, '1');
CALL ckpt.bookmark_put('b', 'o', 1, '2');
CREATE TRIGGER meddle BEFORE DELETE ON ckpt.bookmark_data FOR EACH ROW EXECUTE FUNCTION meddle(skip);
SELECT outcomes($$SELECT ckpt.prune('0', 1)$$);

-- A trigger may itself call ckpt on another key.
CREATE FUNCTION mirror() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    CALL ckpt.bookmark_put('mirror', 'o', 1, to_jsonb(NEW.cursor_id));
    RETURN NULL;
END $$;
CREATE TRIGGER mirror AFTER UPDATE ON ckpt.key_data FOR EACH ROW WHEN (NEW.key = 'k') EXECUTE FUNCTION mirror();
SELECT count(ckpt.cursor_advance('k', n, n + 1, 1)) FROM generate_series(5, 9) AS n;
SELECT data, revision FROM ckpt.bookmarks WHERE key = 'mirror';
