-- faucet reads only its own table, so a rewind must write that too. See docs/producers/faucet.md.

CREATE PROCEDURE public.faucet_rewind(state_key text, to_revision bigint) LANGUAGE plpgsql AS $$
BEGIN
    CALL ckpt.bookmark_rewind('faucet/' || state_key, to_revision);
    INSERT INTO faucet_state (key, value)
    SELECT state_key, CASE WHEN owner IS NOT NULL AND stored @> '{"escaped": true}' THEN data ELSE stored END
    FROM ckpt.bookmarks WHERE key = 'faucet/' || state_key
    ON CONFLICT (key) DO UPDATE SET value = excluded.value, updated_at = now();
    IF NOT FOUND THEN  -- That revision was a delete.
        DELETE FROM faucet_state WHERE key = state_key;
    END IF;
END $$;
