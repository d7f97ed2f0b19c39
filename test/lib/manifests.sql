\set ECHO none
-- Short forms for tests of manifests. The document of manifest "a" is {"id": "a"}.

-- Each entry is "id", or "id<parent".
CREATE FUNCTION public.put(key text, VARIADIC entries text[]) RETURNS text LANGUAGE sql RETURN (
    SELECT string_agg(DISTINCT ckpt.manifest_put(key, id, jsonb_build_object('id', id),
                                                 parent_id => nullif(split_part(entry, '<', 2), '')), ' ')
    FROM unnest(entries) AS entry, split_part(entry, '<', 1) AS id);

-- The manifests of a key in order, as "id:state".
CREATE FUNCTION public.states(of_key text) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(manifest_id || ':' || state, ' ' ORDER BY seq) FROM ckpt.manifests WHERE key = of_key);

-- Both answers of manifest_latest.
CREATE FUNCTION public.answers(key text) RETURNS text LANGUAGE sql
RETURN format('verified %s, any %s', coalesce((SELECT manifest_id FROM ckpt.manifest_latest(key)), '-'),
              coalesce((SELECT manifest_id FROM ckpt.manifest_latest(key, verified => false)), '-'));

-- Reports a test that ran this many seconds after 1970 began, and returns the answers.
CREATE FUNCTION public.report(key text, id text, ok boolean, second integer) RETURNS text LANGUAGE sql
BEGIN ATOMIC
    SELECT ckpt.manifest_report(key, id, ok, to_timestamp(second), format('test %s', second));
    SELECT public.answers(key);
END;

CREATE FUNCTION public.expire(key text, older_than interval DEFAULT '0', keep_last integer DEFAULT 1) RETURNS text
LANGUAGE sql RETURN (SELECT coalesce(string_agg(manifest_id, ' '), 'nothing')
                     FROM ckpt.manifest_expire(key, older_than, keep_last));

-- 2,000 bytes that do not compress.
CREATE FUNCTION public.long_name(seed text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN (SELECT left(string_agg(md5(seed || n), ''), 2000) FROM generate_series(1, 63) AS n);
\set ECHO all
