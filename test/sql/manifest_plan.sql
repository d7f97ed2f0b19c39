-- Times, tags and holds, what each rule of a policy keeps, and retiring by a plan.
\i test/lib/helpers.sql
\i test/lib/compact.sql
\i test/lib/manifests.sql

CREATE FUNCTION taken(key text, id text, at timestamptz, ok boolean DEFAULT NULL, parent text DEFAULT NULL) RETURNS void
LANGUAGE sql BEGIN ATOMIC
    SELECT ckpt.manifest_put(key, id, '{}', parent_id => parent, taken_at => at);
    SELECT ckpt.manifest_report(key, id, ok, now()) WHERE ok IS NOT NULL;
END;
CREATE FUNCTION plan(key text, policy jsonb) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(manifest_id || CASE WHEN keep THEN reasons::text ELSE '' END, ' ') FROM ckpt.manifest_plan(key, policy));

-- Older backups that are imported late do not become the newest.
SELECT count(taken('k', id, at::timestamptz, ok)) FROM (VALUES
    ('mar', '2024-03-01', true), ('jan', '2024-01-31 23:30', true), ('feb', '2024-02-10', true),
    ('feb2', '2024-02-20', NULL), ('tie', '2024-02-20', NULL), ('bad', '2024-02-25', false)) AS backups (id, at, ok);
SELECT answers('k'), latest_restorable, latest_taken_at FROM ckpt.backup_status;
SELECT at, (SELECT manifest_id FROM ckpt.manifest_at('k', at)) AS proven, (SELECT manifest_id FROM ckpt.manifest_at('k', at, false)) AS sound
FROM unnest('{-infinity, 2024-02-09 23:59:59.999999, 2024-02-10, 2024-02-29, infinity}'::timestamptz[]) AS at;
SELECT * FROM with_each_null('ckpt.manifest_at', 'k', 'infinity', 'true');

SELECT outcomes($$SELECT taken('k', 'child', '2024-02-29', parent => 'mar')$$, $$SELECT taken('k', 'mar', '2024-03-02')$$,
                $$SELECT taken('k', 'mar', '2024-03-01')$$, $$SELECT taken('k', 'mar', NULL)$$,
                $$SELECT taken('k', 'x', '2999-01-01')$$, $$SELECT taken('k', 'x', '-infinity')$$);
SELECT taken('fast', 'base', now() + '5 min'), put('fast', 'child<base'), answers('fast');
SELECT count(DISTINCT taken_at) AS times, count(DISTINCT stored_at) AS stored FROM ckpt.manifests WHERE key = 'fast';

SELECT * FROM ckpt.manifest_plan('k', '{"monthly": 2}');
SELECT policy, plan('k', policy) FROM unnest(ARRAY[
    '{"last": 2}', '{"within": "1 day"}', '{"within": "100 years"}', '{"daily": 2, "yearly": 5}', '{"monthly": 3}',
    '{"monthly": 3, "timezone": "Europe/Berlin"}']::jsonb[]) AS policy;
SELECT count(*) AS of_no_key FROM ckpt.manifest_plan('absent', '{"last": 1}');

-- The start of a window stays restorable, by a proven one if there is any. A year is not 360 days.
SELECT count(taken('window', days::text, now() - days * interval '24 hours', CASE WHEN days IN (1, 400, 500) THEN true END))
FROM unnest('{1, 363, 370, 400, 500}'::integer[]) AS days;
SELECT plan('window', '{"within": "1 year"}');
SELECT ckpt.manifest_report('window', '400', false, now()), plan('window', '{"within": "P1Y"}');

-- A broken test deletes nothing. A kept child keeps its ancestors.
SELECT taken('broken', 'mon', '2024-01-01', true), taken('broken', 'tue', '2024-01-02'),
       taken('broken', 'wed', '2024-01-03', false, 'tue'), taken('broken', 'thu', '2024-01-04', true, 'wed');
SELECT plan('broken', '{"last": 1}'), states('broken');
SELECT taken('broken', 'fri', '2024-01-05', true), plan('broken', '{"last": 1}');

-- Tags merge at the top level. Whatever has no number yet may still turn out best.
SELECT ckpt.manifest_tag('k', id, tags::jsonb) FROM (VALUES
    ('jan', '{"loss": 9, "a": {"b": null}, "c": 1}'), ('jan', '{"loss": 0.10, "c": null, "d": null, "fencing_token": 7}'),
    ('feb', '{"loss": 1e-1}'), ('feb2', '{"loss": 2}'), ('tie', '{"loss": "NaN"}'), ('bad', '{"loss": 0}')) AS given (id, tags);
SELECT manifest_id, tags, sound FROM ckpt.manifests WHERE key = 'k' ORDER BY taken_at, seq;
SELECT plan('k', '{"best": {"tag": "loss", "lowest": 1}}');
SELECT plan('k', '{"best": {"tag": "loss", "highest": 2, "wait": "1 week"}}');
SELECT with_each($$SELECT ckpt.manifest_tag('k', 'jan', %L)$$, '[]', 'null', NULL);

SELECT with_each($$SELECT ckpt.manifest_plan('k', %L)$$, NULL, '[]', '{}', '{"timezone": "UTC"}', '{"daily": 0}', '{"daily": 1.5}',
    '{"daily": "7"}', '{"last": null}', '{"last": -1}', '{"last": 1, "keep": 2}', '{"within": 14}', '{"best": 3}',
    '{"best": {"lowest": 1}}', '{"best": {"tag": "x"}}', '{"best": {"tag": "x", "lowest": 1, "highest": 1}}',
    '{"best": {"tag": "x", "lowest": 1, "wait": "5"}}', '{"best": {"tag": "x", "lowest": 1, "n": 1}}',
    '{"daily": 1, "timezone": "Berlin"}', '{"daily": 1, "timezone": "UTC+2"}', '{"daily": 1, "timezone": 2}',
    '{"daily": 1, "timezone": "Etc/UTC+2"}');
SELECT report_of($$SELECT ckpt.manifest_plan('k', '{"dayly": 7}')$$);
SELECT state, string_agg(quote_literal(age), ' ' ORDER BY place) AS ages
FROM unnest(ARRAY['14d', '2 weeks 1 day', '1.5 h', '0 days', '36:00:00', '1 day 02:00:00', '6 mons', 'PT6H', '170000000 years',
                  '14', '0', '', 'days', '1 day 14', '6m', '1y5m', 'P14', '-1 day', '1 day ago', '1-2', 'infinity', '3 fortnights',
                  '30:00 days', '6 minutes months', '999999999 years', repeat('1 s ', 30)]) WITH ORDINALITY AS ages (age, place),
     state_of(format($$SELECT ckpt.manifest_plan('k', %L)$$, jsonb_build_object('within', age))) AS state
GROUP BY state ORDER BY state;

-- Each reason is a hold of its own. A repeat can make one longer, and never shorter.
CALL ckpt.manifest_hold('broken', 'wed', 'audit', '2900-01-01');
CALL ckpt.manifest_hold('broken', 'wed', 'audit', '2950-01-01');
CALL ckpt.manifest_hold('broken', 'wed', 'audit', '2800-01-01');
CALL ckpt.manifest_hold('broken', 'wed', 'case 7');
SELECT key, manifest_id, reason, until FROM ckpt.manifest_holds ORDER BY reason;
SELECT plan('broken', '{"last": 1}'), array_agg(manifest_id) AS held FROM ckpt.manifests WHERE held;
CALL ckpt.manifest_release('broken', 'wed', 'case 7');
SELECT outcomes($$CALL ckpt.key_drop('broken')$$, $$CALL ckpt.manifest_release('broken', 'wed', 'case 7')$$,
                $$CALL ckpt.manifest_hold('broken', 'wed', 'late', '2020-01-01')$$, $$CALL ckpt.manifest_hold('broken', 'sun', 'x')$$,
                $$CALL ckpt.manifest_hold('broken', 'wed', '')$$);

-- All or none.
SELECT with_each($$SELECT ckpt.manifest_retire('broken', %L)$$, '{mon,wed,thu}', '{mon,tue}', '{mon,fri}', '{mon,sun}', '{mon,NULL}');
SELECT report_of($$SELECT ckpt.manifest_retire('broken', '{thu,mon}', '{"last": 2, "daily": 9}')$$);
SELECT outcomes($$SELECT ckpt.manifest_retire('fast', '{base,child}')$$, $$SELECT ckpt.manifest_retire('absent', NULL)$$,
                $$SELECT ckpt.manifest_retire('broken', NULL, '{}')$$);
CALL ckpt.key_pause('broken');
SELECT state_of($$SELECT ckpt.manifest_retire('broken', '{mon}')$$) AS paused, states('broken');
CALL ckpt.key_resume('broken');

-- A hold that has run out keeps nothing. A retry counts only what it retires.
UPDATE ckpt.hold_data SET until = now() - interval '1 hour';
SELECT ckpt.manifest_retire('broken', '{thu,thu}'), ckpt.manifest_retire('broken', '{thu}'), ckpt.manifest_retire('broken', NULL);
SELECT ckpt.manifest_retire('broken', array_agg(manifest_id), '{"last": 1}') FROM ckpt.manifest_plan('broken', '{"last": 1}') WHERE NOT keep;
SELECT plan('broken', '{"last": 1}'), states('broken');
SELECT event, detail FROM ckpt.events WHERE key = 'broken' AND event ~ 'hold|release|retire' ORDER BY event_id;
SELECT ok FROM ckpt.doctor() WHERE check_name = 'catalog_invariants';
