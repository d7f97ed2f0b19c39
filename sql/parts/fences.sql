
-- Fences and leases

-- Every write on a key updates its row here, which is what orders writers and takeovers.
CREATE TABLE ckpt.key_data (
    key               text COLLATE "C" PRIMARY KEY,
    fence_source      "char" NOT NULL, -- n: no fence, o: outside token, l: lease token, v: voided lease token.
                                       -- NOLV while the key is paused, and 0123 once it is dropped
    fence             numeric,         -- negated while the key is paused or dropped
    holder            text,            -- NULL once the lease has ended
    cursor_id         numeric,
    cursor_token      numeric,
    cursor_from       numeric,         -- with cursor_digest, the last move, to recognise its retry. cursor_id after a skip
    cursor_digest     bytea,
    cursor_peak       numeric,         -- the highest that the cursor has ever been
    cursor_updated_at timestamptz,
    namespace         jsonb,
    bookmark_revision bigint NOT NULL, -- the last one used, also by a delete
    has_bookmark      boolean NOT NULL,
    bookmark_tid      tid,             -- a hint: where that revision was written. A restore or VACUUM FULL moves it
    chain_length      bigint NOT NULL,
    last_write_at     timestamptz,
    last_moved_at     timestamptz,
    held_since        timestamptz      -- when the transaction that wrote this version took the key
) WITH (fillfactor = 70);
COMMENT ON TABLE ckpt.key_data IS 'private: the fence, cursor and counters of each key';

-- Apart from key_data, so that a renewal does not wait for an open write. A renewal that finds the key's row in
-- use by another transaction adds a second one, and the next renewal removes it.
CREATE TABLE ckpt.lease_data (
    key        text COLLATE "C" NOT NULL,
    slot       bigint NOT NULL,
    token      numeric NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (key, slot)
) WITH (fillfactor = 70);
COMMENT ON TABLE ckpt.lease_data IS 'private: when each lease expires';

CREATE SEQUENCE ckpt.lease_serial MAXVALUE 281474976710655;
COMMENT ON SEQUENCE ckpt.lease_serial IS 'private: the low 48 bits of every lease token';

CREATE SEQUENCE ckpt.lease_lead;
COMMENT ON SEQUENCE ckpt.lease_lead IS 'private: how far leases_revoke has put the serials ahead of the clock';

-- A recovery resets what is unlogged, a dump leaves these two out, and a clone has another OID.
CREATE UNLOGGED SEQUENCE ckpt.lease_floor;
COMMENT ON SEQUENCE ckpt.lease_floor IS 'private: the first serial since the last recovery or restore';

CREATE UNLOGGED SEQUENCE ckpt.lease_home;
COMMENT ON SEQUENCE ckpt.lease_home IS 'private: the OID of the database that lease_floor was set in';

REVOKE ALL ON SEQUENCE ckpt.lease_floor, ckpt.lease_home FROM PUBLIC;

-- For the views. It is not in C, so that a connection with the library of 0.2.0 can still read them.
CREATE FUNCTION ckpt.least_live_serial() RETURNS bigint
    LANGUAGE sql STABLE SECURITY DEFINER
RETURN CASE WHEN pg_is_in_recovery() THEN 0
            WHEN pg_sequence_last_value('ckpt.lease_home') = (SELECT oid::bigint FROM pg_database WHERE datname = current_database())
            THEN pg_sequence_last_value('ckpt.lease_floor') END;
COMMENT ON FUNCTION ckpt.least_live_serial() IS 'private: below this serial a lease has ended; NULL if all have';

CREATE FUNCTION ckpt.lease_acquire(key text, holder text, ttl interval, force boolean DEFAULT false,
                                   timeout interval DEFAULT NULL) RETURNS numeric
    AS 'MODULE_PATHNAME', 'ckpt_lease_acquire' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.lease_acquire IS 'takes a key over and returns the new token; NULL while another lease is live';

CREATE FUNCTION ckpt.lease_renew(key text, fencing_token numeric, ttl interval) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'ckpt_lease_renew' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.lease_renew IS 'extends a lease and returns its new expiry; never waits for a write';

CREATE FUNCTION ckpt.lease_release(key text, fencing_token numeric) RETURNS boolean
    AS 'MODULE_PATHNAME', 'ckpt_lease_release' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.lease_release IS 'ends a lease; false if the token holds none';

CREATE FUNCTION ckpt.fence_check(key text, fencing_token numeric) RETURNS void
    AS 'MODULE_PATHNAME', 'ckpt_fence_check' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.fence_check IS 'raises KP001 for a stale token, else guards the rest of the transaction';

CREATE PROCEDURE ckpt.fence_reset(key text, fencing_token numeric)
    AS 'MODULE_PATHNAME', 'ckpt_fence_reset' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.fence_reset IS 'admin: ends any lease and sets the fence to an outside token, or to none';

CREATE PROCEDURE ckpt.leases_revoke(skip numeric DEFAULT 1000000000)
    AS 'MODULE_PATHNAME', 'ckpt_leases_revoke' LANGUAGE c;
COMMENT ON PROCEDURE ckpt.leases_revoke IS 'admin: voids every lease and skips tokens ahead';
