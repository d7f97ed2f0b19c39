-- Rules give the verdicts of PostgreSQL's jsonpath, on seeded random rules and documents.
\i test/lib/random_rules.sql
SET jit = off;
SET timezone = 'Asia/Tokyo';
SET datestyle = 'SQL, DMY';
SELECT setseed(0.26);

CREATE TEMP TABLE compared AS
SELECT times, c.* FROM (VALUES (false, 900), (true, 250)) AS runs (times, rules), compare_rules(rules, 40, times) AS c;
SELECT rule, doc, theirs FROM compared WHERE ours <> theirs ORDER BY length(rule) + length(doc::text) LIMIT 10;

-- The comparison would say little if most rules gave one verdict for all documents.
SELECT times, avg((verdicts = 2)::int) > 0.25 AS many_rules_have_both_verdicts
FROM (SELECT times, count(DISTINCT theirs) AS verdicts FROM compared GROUP BY times, rule) AS rules GROUP BY times ORDER BY times;
