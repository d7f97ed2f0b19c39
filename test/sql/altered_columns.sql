-- Columns are found by name. Added and dropped ones do no harm.
\i test/lib/helpers.sql
\i test/lib/teams.sql
\i test/lib/terse.sql
CREATE VIEW private AS
    SELECT oid::regclass AS name FROM pg_class WHERE relnamespace = 'ckpt'::regnamespace AND relkind = 'r';
CREATE FUNCTION alter_all(change text) RETURNS SETOF text LANGUAGE sql
BEGIN ATOMIC
    SELECT DISTINCT outcomes(format('ALTER TABLE %s %s', name, change)) FROM private;
END;

SELECT alter_all('ADD note text');
SELECT alter_all('DROP note');
CALL fill_every_table('a');
CALL ckpt.migration_register('source', 1, 'bookmark_step(jsonb)');
\i test/lib/catalog_calls.sql
SELECT DISTINCT attempt(statement) FROM catalog_calls;
SELECT alter_all($$ADD team text NOT NULL DEFAULT 'old'$$);
SELECT alter_all($$ALTER team SET DEFAULT 'new'$$);
SELECT DISTINCT attempt(statement) FROM catalog_calls;

-- An insert fills them as SQL would, and an update keeps them, also where the stored row is older than they are.
ALTER TABLE ckpt.key_data ADD doubled numeric GENERATED ALWAYS AS (cursor_id * 2) STORED;
ALTER TABLE ckpt.key_data ADD note text;
ALTER TABLE ckpt.key_data ADD since integer DEFAULT 2026;
ALTER TABLE ckpt.lease_data ADD number integer GENERATED ALWAYS AS IDENTITY;
SELECT ckpt.cursor_advance('a/main', 18446744073709551614, 18446744073709551615, 987654321);
SELECT ckpt.cursor_advance('k', 0, 1, 1);
UPDATE ckpt.key_data SET note = (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 999) AS n) WHERE key = 'k';
SELECT ckpt.cursor_advance('k', 1, 21, ckpt.lease_acquire('k', 'w', '1 hour'));
SELECT key, team, doubled, length(note), since FROM ckpt.key_data WHERE key IN ('a/main', 'k') ORDER BY key;
SELECT number FROM ckpt.lease_data WHERE key = 'k';

-- A domain brings its own default and constraints.
CREATE DOMAIN tenant AS text NOT NULL DEFAULT 'shared';
ALTER TABLE ckpt.key_data ADD tenant tenant;
SELECT ckpt.fence_check('first tenant', 1);
SELECT tenant FROM ckpt.key_data WHERE key = 'first tenant';
ALTER DOMAIN tenant DROP DEFAULT;
SELECT ckpt.fence_check('no tenant', 1);
ALTER TABLE ckpt.key_data DROP tenant;

-- A BEFORE trigger may set them.
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.note := TG_OP; RETURN NEW; END $$;
CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON ckpt.key_data FOR EACH ROW EXECUTE FUNCTION stamp();
SELECT ckpt.fence_check('a/main', 987654321), ckpt.fence_check('stamped', 1);
SELECT key, note FROM ckpt.key_data WHERE key IN ('a/main', 'stamped') ORDER BY key;

-- A column of ckpt's own may have moved to the end.
ALTER TABLE ckpt.key_data RENAME cursor_from TO moved;
SELECT outcomes($$SELECT ckpt.cursor_get('k')$$);
ALTER TABLE ckpt.key_data ADD cursor_from text;
SELECT outcomes($$SELECT ckpt.cursor_get('k')$$);
ALTER TABLE ckpt.key_data ALTER cursor_from TYPE numeric USING moved, DROP moved;
SELECT ckpt.cursor_advance('k', 1, 21, fencing_token) FROM ckpt.cursor_get('k');

-- Constraints hold, so that a dump of the table still restores.
SELECT alter_all('DROP team');
ALTER TABLE ckpt.bookmark_data ADD CHECK (revision < 4);
CALL ckpt.bookmark_put('a/main', 'source', 2, '{}', 987654321);
ALTER TABLE ckpt.cut_data ALTER triggered_at SET NOT NULL;
SELECT ckpt.cut_put('a/main', barrier_cut(4) || '{"triggered_at": -9223372036854775807}');
