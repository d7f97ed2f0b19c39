-- Copies each row of faucet_state to a bookmark, now and on every write. Run it as a superuser or the table's owner.
-- See docs/producers/faucet.md.

BEGIN;

-- Returns the value itself, unless faucet has wrapped an envelope that holds U+0000.
CREATE FUNCTION public.faucet_bookmark(value jsonb) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    escaped text := value ->> '$faucet_nul_escaped_json';
    opened jsonb;
BEGIN
    IF value = jsonb_build_object('$faucet_nul_escaped_json', escaped) THEN
        opened := replace(escaped, '\u0000', '\u0001');
        IF (SELECT format > 0 FROM ckpt.bookmark_parse(opened)) THEN
            RETURN opened || jsonb_build_object('data', value, 'escaped', true);
        END IF;
    END IF;
    RETURN value;
END $$;

CREATE FUNCTION public.faucet_to_ckpt() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'TRUNCATE' THEN  -- It fires no row trigger by itself.
        EXECUTE format('DELETE FROM %s', TG_RELID::regclass);
    END IF;
    IF TG_OP = 'DELETE' OR OLD.key <> NEW.key THEN
        CALL ckpt.bookmark_delete('faucet/' || OLD.key);
    END IF;
    IF starts_with(NEW.key, 'faucet_doctor_probe.') THEN  -- faucet's health check only tests the grant.
        CALL ckpt.bookmark_delete('faucet/' || NEW.key);
    ELSIF TG_OP IN ('INSERT', 'UPDATE') THEN  -- ckpt takes the owner and version from the envelope.
        CALL ckpt.bookmark_put('faucet/' || NEW.key, NULL, NULL, public.faucet_bookmark(NEW.value));
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER to_ckpt AFTER INSERT OR UPDATE OR DELETE ON faucet_state
    FOR EACH ROW EXECUTE FUNCTION public.faucet_to_ckpt();
CREATE TRIGGER truncate_to_ckpt BEFORE TRUNCATE ON faucet_state EXECUTE FUNCTION public.faucet_to_ckpt();

SELECT ckpt.bookmark_put_returning('faucet/' || key, NULL, NULL, public.faucet_bookmark(value), expected_revision => 0)
FROM faucet_state;

COMMIT;
