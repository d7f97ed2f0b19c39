
-- Items: work that comes in no order

CREATE TABLE ckpt.item_data (
    key        text COLLATE "C" NOT NULL,
    handle     text COLLATE "C" NOT NULL, -- the item; for one too long to index, a tab and its hash
    long_item  text COLLATE "C",          -- and then the item is here
    digest     bytea,
    claimed_at timestamptz NOT NULL,
    expires_at timestamptz,
    PRIMARY KEY (key, handle)
);
CREATE INDEX item_data_expiry ON ckpt.item_data (expires_at) WHERE expires_at IS NOT NULL;
COMMENT ON TABLE ckpt.item_data IS 'private: the claimed items';

CREATE FUNCTION ckpt.item_claim(key text, item text, digest bytea DEFAULT NULL, ttl interval DEFAULT NULL,
                                fencing_token numeric DEFAULT NULL, timeout interval DEFAULT NULL) RETURNS boolean
    AS 'MODULE_PATHNAME', 'ckpt_item_claim' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.item_claim(text, text, bytea, interval, numeric, interval)
    IS 'true if this call recorded the item, false if it is recorded already';

-- In two parts, so that a condition on item reaches the index.
CREATE VIEW ckpt.items WITH (security_barrier) AS
    SELECT key, item, digest, claimed_at, expires_at
    FROM (SELECT key, handle AS item, digest, claimed_at, expires_at FROM ckpt.item_data WHERE handle >= ' '
          UNION ALL
          SELECT key, long_item, digest, claimed_at, expires_at FROM ckpt.item_data WHERE handle < ' ') AS both_lengths
    WHERE ckpt.has_access(key, 'read'::text);
COMMENT ON VIEW ckpt.items IS 'the claimed items, with those that have expired and are not yet pruned';
GRANT SELECT ON ckpt.items TO PUBLIC;
