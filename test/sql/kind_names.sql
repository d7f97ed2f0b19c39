-- A kind stays as it is while something stored names it.
\i test/lib/helpers.sql
\i test/lib/compact.sql
\pset tuples_only on
CREATE SCHEMA ml;
CALL ckpt.kind_create('ml.run', '{"required": ["a"]}');
CALL ckpt.kind_create('ml.other', '{}');
CREATE DOMAIN ml.over AS ml.run;
CREATE TABLE docs (doc jsonb, typed ml.run, note text);

-- With the object in place: the states of altering, renaming and dropping the kind. All is undone.
CREATE FUNCTION states_with(object text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    change text;
    states text[];
BEGIN
    FOREACH change IN ARRAY ARRAY[$q$CALL ckpt.kind_alter('ml.run', '{}', validate => false)$q$,
                                  'ALTER DOMAIN ml.run RENAME TO moved', 'DROP DOMAIN ml.run CASCADE'] LOOP
        BEGIN
            EXECUTE object;
            states := states || state_of(change);
            RAISE SQLSTATE 'UNDO0';
        EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
        END;
    END LOOP;
    RETURN array_to_string(states, ' ');
END $$;
SET client_min_messages = warning;
SELECT states_with(object), what FROM (VALUES
    ('index', $$CREATE INDEX ON docs (ckpt.is_valid('ml.run', doc))$$),
    ('partial index', $$CREATE INDEX ON docs (note) WHERE NOT ckpt.is_valid(doc => doc, kind => ' ML."run"'::varchar)$$),
    ('CHECK', $$ALTER TABLE docs ADD CHECK (ckpt.assert_valid('ml.run', doc))$$),
    ('CHECK that chooses', $$ALTER TABLE docs ADD CHECK (ckpt.is_valid(CASE note WHEN 'a. "' THEN 'ml.other' ELSE 'ml.run' END, doc))$$),
    ('domain', $$CREATE DOMAIN checked AS jsonb CHECK (ckpt.is_valid('ml.run', VALUE))$$),
    ('generated column', $$ALTER TABLE docs ADD ok boolean GENERATED ALWAYS AS (ckpt.is_valid('ml.run', doc)) STORED$$),
    ('materialized view', $$CREATE MATERIALIZED VIEW m AS SELECT v.* FROM docs, ckpt.violations('ml.run', doc) AS v$$),
    ('the same through a view', $$CREATE VIEW v AS SELECT ckpt.is_valid('ml.run', doc) FROM docs; CREATE MATERIALIZED VIEW m AS TABLE v$$),
    ('index through a function', $$CREATE FUNCTION ok(d jsonb) RETURNS boolean IMMUTABLE RETURN ckpt.is_valid('ml.run', d);
                                   CREATE INDEX ON docs (ok(doc))$$),
    ('trigger', $$CREATE TRIGGER t BEFORE INSERT ON docs FOR EACH ROW EXECUTE FUNCTION ckpt.reject_invalid('d\000', 'ml.run')$$),
    ('cast in a CHECK', $$ALTER TABLE docs ADD CHECK (doc::ml.run IS NOT NULL)$$),
    ('cast in a materialized view', $$CREATE MATERIALIZED VIEW m AS SELECT doc::ml.over FROM docs$$),
    ('view', $$CREATE VIEW v AS SELECT ckpt.is_valid('ml.run', doc), doc::ml.run FROM docs$$),
    ('only its column', $$CREATE INDEX ON docs (typed, (typed -> 'a')); ALTER TABLE docs ADD CHECK (typed ? 'a');
                          CREATE MATERIALIZED VIEW m AS TABLE docs$$),
    ('another kind', $$CREATE INDEX ON docs (ckpt.is_valid('ml.other', doc), ckpt.is_valid('cut', doc))$$),
    ('only its name', $$ALTER TABLE docs ADD CHECK (note <> 'ml.run')$$)) AS objects (what, object);

-- Every way to take the name or the schema away, also for a replica's session and a role that cannot see the table.
CREATE INDEX by_verdict ON docs (ckpt.is_valid('ml.run', doc));
CREATE ROLE regress_kind_owner;
ALTER SCHEMA ml OWNER TO regress_kind_owner;
ALTER DOMAIN ml.run OWNER TO regress_kind_owner;
SET session_replication_role = replica;
SELECT outcomes('ALTER DOMAIN ml.run SET SCHEMA public', 'ALTER TYPE ml.run RENAME TO moved', 'ALTER SCHEMA ml RENAME TO moved',
                'DROP TYPE ml.run CASCADE', 'DROP SCHEMA ml CASCADE', 'DROP OWNED BY regress_kind_owner CASCADE');
RESET session_replication_role;
SET ROLE regress_kind_owner;
SELECT outcomes('ALTER DOMAIN ml.run DROP CONSTRAINT "ml.run"', $$ALTER DOMAIN ml.run SET DEFAULT '{"a": 1}'$$);
RESET ROLE;
REASSIGN OWNED BY regress_kind_owner TO CURRENT_USER;
DROP ROLE regress_kind_owner;
DROP INDEX by_verdict;

-- A dump has the schema of such a kind only after the rows, so nothing stored can name it.
CALL ckpt.kind_alter('ml.run', '{}', validate => false);
SELECT outcomes($$CREATE TABLE ml.checked (doc jsonb CHECK (ckpt.is_valid('ml.run', doc)))$$,
                $$CREATE INDEX named ON docs (ckpt.is_valid('ml.run', doc))$$, 'CREATE INDEX casting ON docs ((doc::ml.run))',
                'CREATE TABLE ml.typed (doc ml.run)');
CALL ckpt.kind_validate('ml.run');
CREATE TABLE ml.checked (doc jsonb CHECK (ckpt.is_valid('ml.run', doc)));

-- The kind may go together with what names it, and a name that is no kind's holds nothing up.
CREATE TABLE dangling (doc jsonb CHECK (ckpt.is_valid('ml.absent', doc)));
DROP SCHEMA ml CASCADE;
DROP EXTENSION ckpt CASCADE;
