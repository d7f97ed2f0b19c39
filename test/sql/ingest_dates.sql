-- A date that depends on DateStyle is a bad record, unless the order was chosen.
\i test/lib/helpers.sql
\i test/lib/terse.sql
RESET DateStyle;
SET TimeZone = 'UTC';
CREATE DOMAIN day AS date;
CREATE TYPE visit AS (gone integer, room text, days day[]);
ALTER TYPE visit DROP ATTRIBUTE gone;
CREATE TABLE dated (d date, ts timestamp, tz timestamptz, day day, list date[], span daterange, spans datemultirange, visit visit,
                    note text);
CREATE FUNCTION load(field text, value jsonb) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    PERFORM ckpt.ingest_lines('k', 'dated', convert_to(jsonb_build_object(field, value)::text, 'UTF8'), max_rejects => 1);
    SET LOCAL DateStyle = 'ISO';
    SELECT coalesce((SELECT to_jsonb(dated) ->> field FROM dated), (SELECT sqlstate FROM ckpt.rejects)) INTO result;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN RETURN result;
END $$;

SELECT value, load('d', to_jsonb(value))
FROM unnest(ARRAY['01/02/2024', '1.2.2024', '01-02-03', '12/31/2024', '01/01/2024', '31/12/2024', '05-Jan-24', ' 1 2 2024',
                  '2024-01-02', '2024/1/2', '20240102', 'Jan 2, 2024', '02-Jan-2024', 'Tue, 02 Jan 2024 10:00:00 GMT',
                  'infinity', 'x']) AS value;
SELECT field, load(field, doubtful::jsonb), load(field, sure::jsonb)
FROM (VALUES ('d', '[1, 2, 2024]', '20240102'),
             ('ts', '"01/02/2024 10:00"', '"2024-01-02 10:00"'),
             ('tz', '"01/02/2024 10:00+01"', '"2024-01-02T10:00+01:00"'),
             ('day', '"01/02/2024"', 'null'),
             ('list', '[["2024-01-02", "01/02/2024"]]', '["2024-01-02", null, "2 Jan 2024"]'),
             ('list', '"{2024-01-02,01/02/2024}"', '"{2024-01-02,2024/01/02}"'),
             ('span', '"[2024-01-01,01/02/2024)"', '"[2024-01-01,Jan 2 2024)"'),
             ('spans', '"{[01/02/2024,)}"', '"{[2 Jan 2024,)}"'),
             ('visit', '{"days": ["01/02/2024"]}', '{"room": "01/02/2024", "days": ["2024-01-02"]}'),
             ('note', '"01/02/2024"', '"x"')) AS t (field, doubtful, sure);
SELECT report_of($$SELECT ckpt.ingest_lines('k', 'dated', '{"d": "01/02/2024"}')$$);
SELECT to_char('01/02/2024'::text::date, 'Mon DD') AS own_order_is_back;

-- Choosing the order that the session had anyway counts too, and for no longer than the setting lasts.
BEGIN;
SELECT set_config('DateStyle', 'ISO, DMY', true);
SELECT load('d', '"01/02/2024"');
COMMIT;
SELECT load('d', '"01/02/2024"');
SET DateStyle = 'MDY';
SELECT load('d', '"01/02/2024"');
RESET DateStyle;
SELECT load('d', '"01/02/2024"');
