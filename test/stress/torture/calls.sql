-- ckpt's calls, made from a JSON object that names the call and its arguments.

CREATE TYPE arguments AS (
    call text, key text, token numeric, holder text, force boolean, ttl float8, source text,
    expected bigint, target bigint, item text, id text, parent text, ok boolean, tested_at bigint,
    older_than float8, keep_last bigint, max_rows bigint, prefix text
);

-- Three rows share each timestamp. The stored watermark and the expected one are written in different zones.
CREATE FUNCTION watermark_of(n bigint, hours_east integer) RETURNS jsonb LANGUAGE sql
RETURN CASE WHEN n > 0 THEN jsonb_build_array(
    to_char(timestamp '2026-01-01' + n / 3 * interval '1 s' + hours_east * interval '1 hour', 'YYYY-MM-DD HH24:MI:SS')
    || '+0' || hours_east, n) END;

CREATE FUNCTION position_of(key text) RETURNS numeric LANGUAGE plpgsql AS $$
BEGIN
    IF key ^@ 'watermark' THEN
        RETURN coalesce((ckpt.watermark_get(key) -> 1)::numeric, 0);
    END IF;
    RETURN coalesce((SELECT checkpoint_id FROM ckpt.cursor_get(key)), 0);
END $$;

CREATE FUNCTION make_call(request jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    a arguments := jsonb_populate_record(NULL::arguments, request);
    ttl interval := a.ttl * interval '1 s';
    timeout interval := '1 s';
    before removals;
BEGIN
    CASE a.call
    WHEN 'item_claim' THEN
        RETURN to_jsonb(ckpt.item_claim(a.key, a.item, ckpt.fingerprint(to_jsonb(a.item)), ttl, a.token, timeout));
    WHEN 'cursor_advance_batch' THEN
        PERFORM ckpt.cursor_advance_batch(array_agg(m.key), array_agg(m.expected), array_agg(m.target),
                                          array_agg(m.token), timeout)
        FROM jsonb_populate_recordset(NULL::arguments, request -> 'moves') AS m;
    WHEN 'watermark_advance' THEN
        PERFORM ckpt.watermark_advance(a.key, watermark_of(a.expected, 0), watermark_of(a.target, (a.target % 5)::int),
                                       a.token, timeout);
    WHEN 'source_check' THEN
        PERFORM ckpt.source_check(a.key, a.source, a.token);
    WHEN 'manifest_put' THEN
        RETURN to_jsonb(ckpt.manifest_put(a.key, a.id, jsonb_build_object('id', a.id)::backup, 'public.backup',
                                          a.token, a.parent));
    WHEN 'manifest_report' THEN
        PERFORM ckpt.manifest_report(a.key, a.id, a.ok, to_timestamp(a.tested_at));
    WHEN 'manifest_expire' THEN
        RETURN to_jsonb(ARRAY(
            SELECT manifest_id FROM ckpt.manifest_expire(a.key, a.older_than * interval '1 s', a.keep_last)));
    WHEN 'lease_acquire' THEN
        RETURN to_jsonb(ckpt.lease_acquire(a.key, a.holder, ttl, a.force, timeout));
    WHEN 'lease_release' THEN
        RETURN to_jsonb(ckpt.lease_release(a.key, a.token));
    WHEN 'fence_check' THEN
        PERFORM ckpt.fence_check(a.key, a.token);
    WHEN 'fence_reset' THEN
        CALL ckpt.fence_reset(a.key, a.token);
    WHEN 'key_pause' THEN
        CALL ckpt.key_pause(a.key, timeout);
    WHEN 'key_resume' THEN
        CALL ckpt.key_resume(a.key);
    WHEN 'prefix_pause' THEN
        CALL ckpt.prefix_pause(a.prefix, timeout);
    WHEN 'prefix_resume' THEN
        CALL ckpt.prefix_resume(a.prefix);
    WHEN 'key_drop' THEN
        before := deleted_so_far();
        CALL ckpt.key_drop(a.key);
        CALL count_removals(before, pruned => NULL);
    WHEN 'cursor_skip' THEN
        CALL ckpt.cursor_skip(a.key, a.expected, a.target);
    WHEN 'source_reset' THEN
        CALL ckpt.source_reset(a.key, a.source, keep_position => true);
    WHEN 'item_forget' THEN
        CALL ckpt.item_forget(a.key, a.item);
    WHEN 'prune' THEN
        RETURN to_jsonb(counted_prune(a.max_rows));
    WHEN 'told_done' THEN
        -- No call: a worker notes that it got KP003 for a move.
    END CASE;
    RETURN NULL;
END $$;

-- What a worker or the operator goes by. Only the private table has the fence, and lists a dropped key.
-- The planner locks a table's indexes in REINDEX's order. A cached plan need not, and could deadlock with it.
CREATE FUNCTION situation(keys jsonb) RETURNS jsonb LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    RETURN (SELECT jsonb_object_agg(name, jsonb_build_object(
                       'exists', k.key IS NOT NULL, 'fence', abs(k.fence), 'source', s.source,
                       'halted', k.key IS NOT NULL AND s.paused IS NOT FALSE,
                       'paused_prefix', (SELECT min(prefix) FROM ckpt.pauses WHERE name ^@ prefix),
                       'position', CASE WHEN name ~ '^(watermark|partition)' THEN position_of(name) END,
                       'manifests', ARRAY(SELECT manifest_id FROM ckpt.manifests
                                          WHERE key = name AND retired_at IS NULL ORDER BY seq DESC LIMIT 4)))
            FROM jsonb_array_elements_text(keys) AS name
            LEFT JOIN ckpt.key_data AS k ON k.key = name LEFT JOIN ckpt.status AS s ON s.key = name);
END $$;
