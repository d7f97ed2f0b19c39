-- examples/checkpoint_set.schema.json gives the built-in kind's verdicts, but that to JSON Schema 1.0 is an integer.
\i test/lib/compact.sql
\set schema `cat examples/checkpoint_set.schema.json`
CALL ckpt.kind_create('public.checkpoint_set', :'schema');
CREATE TABLE lines (line jsonb);
\copy lines FROM 'test/vectors/cases/validate.jsonl' (FORMAT csv, QUOTE E'\x01', DELIMITER E'\x02')

-- The cases of the kinds that a set is made of count too, each against its part of the schema.
CREATE TABLE parts (kind text, pointer text);
INSERT INTO parts VALUES ('artifact', 'artifact'), ('offsets', 'offsets'), ('controller_manifest', 'controller'),
                         ('store_manifest', 'store'), ('storage_identity', 'store/properties/storageIdentity');
CREATE VIEW verdicts AS
SELECT line ->> 'kind' AS kind, line ->> 'name' AS name, line -> 'want' = '[]' AS wanted,
       (line -> 'doc')::text ~ '\d\.0+[]},]' AS has_point_zero,
       CASE WHEN pointer IS NULL THEN ckpt.is_valid('public.checkpoint_set', line -> 'doc')
            ELSE ckpt.matches_schema(
                jsonb_build_object('$ref', '#/$defs/' || pointer,
                                   '$defs', (:'schema'::jsonb -> '$defs') #- '{artifact, x-ckpt-rules}'), line -> 'doc')
       END AS found
FROM lines LEFT JOIN parts ON kind = line ->> 'kind'
WHERE line ->> 'kind' = 'checkpoint_set' OR pointer IS NOT NULL;

SELECT kind, count(*) FILTER (WHERE wanted) AS valid, count(*) FILTER (WHERE NOT wanted) AS invalid,
       count(*) FILTER (WHERE found <> wanted AND NOT (found AND has_point_zero)) AS wrong
FROM verdicts GROUP BY kind ORDER BY kind;
SELECT name FROM verdicts WHERE found <> wanted ORDER BY name COLLATE "C";

\set damaged `cat examples/checkpoint_set_damaged.json`
SELECT path, own.code AS own, built_in.code AS built_in
FROM ckpt.violations('public.checkpoint_set', :'damaged') AS own
FULL JOIN ckpt.violations('checkpoint_set', :'damaged') AS built_in USING (path) ORDER BY path COLLATE "C";
