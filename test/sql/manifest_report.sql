-- Which report counts, and what a failure means for the manifests that need the failed one.
\i test/lib/helpers.sql
\i test/lib/compact.sql
\i test/lib/manifests.sql

CREATE VIEW counted AS SELECT state, reported_at, detail FROM ckpt.manifests WHERE key = 'k' AND manifest_id = 'b';

-- Newest goes by the order of storing, and not by the id or the time of a test.
SELECT put('k', 'z', 'b', 'a');
SELECT report('k', 'b', true, 10);
SELECT report('k', 'z', true, 99);

-- An earlier test changes nothing. On a tie the failure counts, in either order.
SELECT report('k', 'b', false, 9);
TABLE counted;
SELECT report('k', 'b', false, 10);
SELECT report('k', 'b', true, 10);
SELECT ckpt.manifest_report('k', 'b', false, to_timestamp(10), 'the same test again');
TABLE counted;
SELECT report('k', 'b', false, 12);
SELECT report('k', 'b', true, 11);
SELECT ckpt.manifest_report(key => 'k', manifest_id => 'b', ok => true, tested_at => '1970-01-01 00:00:12.000001+00');
TABLE counted;

-- Only the failures that counted are events, and their time is the same in every zone.
SET timezone = 'Asia/Tokyo';
SELECT report('k', 'a', false, 1);
SET timezone = 'UTC';
SELECT event, detail FROM ckpt.events WHERE key = 'k' ORDER BY event_id;

-- A report that does not count is no write, and none is a move.
CREATE TABLE before AS TABLE ckpt.status;
SELECT report('k', 'b', false, 1);
TABLE ckpt.status EXCEPT TABLE before;
SELECT report('k', 'b', true, 20);
SELECT s.last_write_at > b.last_write_at AS wrote, s.last_moved_at > b.last_moved_at AS moved FROM ckpt.status AS s, before AS b;

-- A reporter's clock may be five minutes fast. A success that is still in the future hides no failure.
SELECT report_of($$SELECT ckpt.manifest_report('k', 'z', true, '9026-01-01')$$);
SELECT state_of($$SELECT ckpt.manifest_report('k', 'z', false, now() + '10 min')$$);
SELECT ckpt.manifest_report('k', 'z', true, now() + '5 min'), states('k');
SELECT ckpt.manifest_report('k', 'z', false, now() - interval '1 day'), states('k');

-- A tree: old stands alone, left and right need base, and tip needs left.
SELECT put('t', 'old', 'base', 'left<base', 'right<base', 'tip<left');
SELECT report('t', 'old', true, 1);
-- A verified manifest needs no test of its ancestors, but a failed ancestor takes it down.
SELECT report('t', 'tip', true, 1);
SELECT report('t', 'left', false, 2);
SELECT report('t', 'base', false, 2);
SELECT states('t');
-- A manifest that is stored or verified below a failed one is not sound either.
SELECT put('t', 'late<right');
SELECT report('t', 'late', true, 3);
-- A later success brings back all that no other failure holds down.
SELECT report('t', 'left', true, 3);
SELECT report('t', 'right', false, 3);
SELECT report('t', 'base', true, 3);
SELECT report('t', 'right', true, 4);
-- With nothing sound there is no answer. A lineage is given all the same.
SELECT report('t', 'base', false, 5), report('t', 'old', false, 5);
SELECT * FROM ckpt.manifest_lineage('t', 'tip');

-- A rollback to a savepoint takes back what a report did to the descendants.
BEGIN;
SELECT report('t', 'base', true, 6);
SAVEPOINT s;
SELECT report('t', 'base', false, 7);
ROLLBACK TO s;
SELECT answers('t'), report('t', 'right', false, 8);
COMMIT;

SELECT report_of($$SELECT report('k', 'unknown', true, 1)$$);
SELECT outcomes($$SELECT report('absent', 'a', true, 1)$$,
                $$SELECT ckpt.manifest_report('k', 'a', true, now(), repeat('x', 16 * 1024 * 1024 + 1))$$);
SELECT with_each($$SELECT ckpt.manifest_report('k', 'a', true, %L)$$, 'infinity', '-infinity');
SELECT with_each($$SELECT ckpt.manifest_report('k', %L, true, now())$$, '', E'a\n', repeat('x', 2001));
SELECT * FROM with_each_null('ckpt.manifest_report', 'k', 'a', 'false', '2026-01-01', 'why');
SELECT key, states(key) FROM ckpt.status ORDER BY key;

-- The first time that PostgreSQL has.
SELECT ckpt.manifest_report('t', 'tip', false, '2026-01-01', ''),
       ckpt.manifest_report('t', 'tip', true, '4714-11-24 00:00:00+00 BC');
SELECT state, reported_at, detail FROM ckpt.manifests WHERE key = 't' AND manifest_id = 'tip';
SELECT ok FROM ckpt.doctor() WHERE check_name = 'catalog_invariants';
