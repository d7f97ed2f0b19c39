
-- The time before which no stamped row can still commit

-- A connection takes the time for now() as a message arrives, a moment before it shows any activity. So only one that
-- was seen asleep, after this call began and before its activity was read, is sure to have no earlier time in hand.
-- A message of several statements gives its time to each of their transactions.
CREATE PROCEDURE ckpt.horizon(INOUT before timestamptz DEFAULT NULL)
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    here CONSTANT oid := (SELECT oid FROM pg_database WHERE datname = current_database());
    asleep integer[];
    sure timestamptz;
    bound timestamptz;
BEGIN
    IF pg_is_in_recovery() THEN
        RAISE 'ckpt.horizon cannot see the transactions of the primary'
            USING ERRCODE = '25006', HINT = 'Call it on the primary, and read the rows there.';
    END IF;
    IF current_setting('transaction_isolation') NOT IN ('read committed', 'read uncommitted') THEN
        RAISE 'ckpt.horizon needs the isolation level READ COMMITTED'
            USING ERRCODE = '0A000', DETAIL = 'The snapshot of this transaction could miss rows from before the horizon.';
    END IF;

    before := '-infinity';
    FOR attempt IN 1..3 LOOP
        PERFORM pg_stat_clear_snapshot();
        asleep := ARRAY(SELECT pid FROM pg_stat_get_activity(NULL)
                        WHERE wait_event_type IN ('Client', 'Activity', 'Extension'));
        PERFORM pg_stat_clear_snapshot();
        SELECT least(now(), min(working)), least(now(), min(working), min(waking)) INTO sure, bound
        FROM pg_stat_get_activity(NULL)
        CROSS JOIN LATERAL (
            SELECT CASE WHEN state = 'disabled' THEN '-infinity'
                        WHEN state IN ('active', 'fastpath function call') THEN least(xact_start, query_start)
                        ELSE xact_start END,
                   CASE WHEN xact_start IS NULL AND pid <> ALL (asleep) THEN coalesce(state_change, backend_start) END
            ) AS times (working, waking)
        -- A walsender that streams shows as active for as long as it runs.
        WHERE datid = here AND backend_type NOT IN ('autovacuum worker', 'walsender');

        -- After the activity, so that a transaction which is prepared meanwhile is seen in one of the two.
        IF EXISTS (SELECT FROM pg_prepared_xact() WHERE dbid = here)
            OR EXISTS (SELECT FROM pg_subscription WHERE subdbid = here)
        THEN
            EXIT;
        END IF;
        before := greatest(before, bound);
        EXIT WHEN bound = sure;
    END LOOP;
    PERFORM pg_stat_clear_snapshot();
END $$;
COMMENT ON PROCEDURE ckpt.horizon(timestamptz) IS 'a time before which no row stamped by now() can still commit';
