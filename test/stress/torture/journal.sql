-- The journal has a row for each call on a key, written in the transaction of that call. So it holds exactly the
-- calls that committed, and a row for a move or a claim stands for the data that a loader would commit with it.

CREATE TABLE journal (
    key     text COLLATE "C" NOT NULL,
    arrival bigint NOT NULL DEFAULT nextval('arrivals'),
    xid     xid8 NOT NULL DEFAULT pg_current_xact_id(),
    facts   jsonb NOT NULL -- the call's arguments, its result, and what submit() saw around it
);

-- Each call that counts as progress also writes here, in a partition that its key guards.
CREATE TABLE loaded (key text NOT NULL) PARTITION BY LIST (key);
CREATE TABLE loaded_unguarded PARTITION OF loaded DEFAULT;

CREATE FUNCTION microseconds(t timestamptz) RETURNS bigint LANGUAGE sql RETURN extract(epoch FROM t) * 1000000;

-- Unlike a snapshot, this is current at every isolation level.
CREATE FUNCTION open_transactions() RETURNS bigint[] LANGUAGE sql
RETURN ARRAY(SELECT transactionid::text::bigint FROM pg_locks
             WHERE locktype = 'transactionid' AND mode = 'ExclusiveLock'
               AND pg_xact_status(transactionid::text::xid8) = 'in progress');

-- prune soon removes an event, but not before its own transaction has read it. The plan is as for situation().
CREATE FUNCTION events_for(key text, reason text) RETURNS jsonb[]
LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    RETURN ARRAY(SELECT to_jsonb(e) FROM ckpt.events AS e WHERE e.key = $1 AND e.reason = $2);
END $$;

CREATE FUNCTION observe(call text, key text, reason text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    seen jsonb := '{}';
BEGIN
    IF call IN ('cursor_advance_batch', 'cursor_skip', 'watermark_advance') THEN
        seen := jsonb_build_object('found', position_of(key));
    ELSIF call ^@ 'manifest' THEN
        seen := jsonb_build_object('latest', (SELECT manifest_id FROM ckpt.manifest_latest(key, false)),
                                   'proven', (SELECT manifest_id FROM ckpt.manifest_latest(key)));
        IF seen ->> 'latest' IS NOT NULL THEN
            seen := seen || jsonb_build_object(
                'lineage', ARRAY(SELECT manifest_id FROM ckpt.manifest_lineage(key, seen ->> 'latest')));
        END IF;
    END IF;
    IF call IN ('cursor_advance_batch', 'watermark_advance', 'item_claim', 'source_check', 'told_done') THEN
        RETURN seen;
    END IF;
    RETURN seen || jsonb_build_object('events', events_for(key, reason));
END $$;

-- Makes the calls and journals them, each with the given context. Returns their results.
CREATE FUNCTION submit(context jsonb, calls jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    call jsonb;
    made jsonb[] := '{}';
    results jsonb[] := '{}';
    result jsonb;
BEGIN
    FOR call IN SELECT jsonb_array_elements(calls) LOOP
        call := call || context || jsonb_build_object(
            'isolation', current_setting('transaction_isolation'),
            'reason', set_config('ckpt.reason', 'reason ' || nextval('arrivals'), true),
            'snapshot_before', pg_current_snapshot(),
            'began', microseconds(clock_timestamp()));
        result := make_call(call);
        call := call || jsonb_build_object('result', result, 'ended', microseconds(clock_timestamp()));
        IF call ->> 'call' IN ('lease_acquire', 'fence_check', 'fence_reset', 'key_pause', 'key_drop', 'prefix_pause') THEN
            call := call || jsonb_build_object('open', open_transactions(), 'snapshot', pg_current_snapshot());
        END IF;
        results := results || result;
        -- A batch gets a row for each of its keys, and so does a call on a prefix.
        IF call ? 'moves' THEN
            made := made || ARRAY(SELECT call - 'moves' || move FROM jsonb_array_elements(call -> 'moves') AS move);
        ELSIF call ->> 'call' <> 'prune' THEN
            made := made || call;
        END IF;
    END LOOP;

    -- The views come last. Whoever has read one keeps REINDEX waiting, and so must not wait for a key again.
    FOREACH call IN ARRAY made LOOP
        INSERT INTO journal (key, facts)
        VALUES (call ->> 'key',
                call || observe(call ->> 'call', coalesce(call ->> 'prefix', call ->> 'key'), call ->> 'reason'));
        IF call ->> 'call' IN ('cursor_advance_batch', 'watermark_advance')
           OR (call ->> 'call', call ->> 'result') IN (('item_claim', 'true'), ('manifest_put', 'stored')) THEN
            INSERT INTO loaded VALUES (call ->> 'key');
        END IF;
    END LOOP;
    RETURN to_jsonb(results);
END $$;
