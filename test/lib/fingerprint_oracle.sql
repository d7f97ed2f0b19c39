\set ECHO none
-- fingerprint_agg as the manual defines it, in plain SQL:  \i test/lib/fingerprint_oracle.sql

CREATE FUNCTION public.oracle_step(fingerprints bytea[], value anyelement) RETURNS bytea[] LANGUAGE plpgsql
SET TimeZone = 'UTC' SET search_path = pg_catalog SET DateStyle = 'ISO, MDY' SET IntervalStyle = postgres
SET extra_float_digits = 1 SET bytea_output = hex SET lc_monetary = 'C' SET lc_numeric = 'C' SET lc_time = 'C'
SET xmlbinary = base64 SET xmloption = content SET quote_all_identifiers = off SET array_nulls = on
SET standard_conforming_strings = on
AS $$ BEGIN RETURN fingerprints || ckpt.fingerprint(coalesce(to_jsonb(value), 'null')); END $$;

-- Adds the fingerprints as on paper, a byte at a time.
CREATE FUNCTION public.oracle_final(fingerprints bytea[]) RETURNS bytea LANGUAGE plpgsql AS $$
DECLARE
    total bytea := sha256('');
    carry bigint := 0;
    fingerprint bytea;
BEGIN
    FOR place IN REVERSE 31 .. 0 LOOP
        FOREACH fingerprint IN ARRAY fingerprints LOOP
            carry := carry + get_byte(fingerprint, place);
        END LOOP;
        total := set_byte(total, place, (carry % 256)::integer);
        carry := carry / 256;
    END LOOP;
    RETURN sha256(int8send(cardinality(fingerprints)) || total);
END $$;

CREATE AGGREGATE public.oracle(anyelement) (
    STYPE = bytea[], INITCOND = '{}', SFUNC = public.oracle_step, FINALFUNC = public.oracle_final);

-- Gives every output setting another value than its default, until the transaction ends.
CREATE PROCEDURE public.unsettle() LANGUAGE sql
BEGIN ATOMIC
    SELECT count(set_config(name, value, true))
    FROM (VALUES ('TimeZone', 'Asia/Kathmandu'), ('DateStyle', 'German, DMY'), ('IntervalStyle', 'iso_8601'),
                 ('extra_float_digits', '-5'), ('bytea_output', 'escape'), ('xmlbinary', 'hex'),
                 ('xmloption', 'document'), ('quote_all_identifiers', 'on'), ('array_nulls', 'off'),
                 ('standard_conforming_strings', 'off'), ('search_path', 'public, ckpt, information_schema'),
                 ('lc_monetary', 'POSIX'), ('lc_numeric', 'POSIX'), ('lc_time', 'POSIX')) AS other (name, value)
    WHERE name <> 'standard_conforming_strings' OR current_setting('server_version_num')::integer < 190000;
END;
\set ECHO all
