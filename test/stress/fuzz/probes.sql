-- What server.py calls for each input. A probe returns ckpt's answer, and asserts the properties that need no reference.
\i test/lib/reference_commit.sql
\set ECHO none

CREATE FUNCTION probe_document(kind text, doc jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    valid boolean := ckpt.is_valid(kind, doc);
    codes text[];
    paths_lead_there boolean;
    fingerprint bytea;
BEGIN
    SELECT array_agg(code), bool_and(jsonb_path_exists(doc, ('strict ' || path)::jsonpath, silent => true) IS TRUE <> (code = 'missing_field'))
    INTO codes, paths_lead_there FROM ckpt.violations(kind, doc) WHERE code <> 'too_many';
    ASSERT valid = (codes IS NULL), 'is_valid and violations disagree';
    ASSERT paths_lead_there IS NOT FALSE, 'a path does not lead to its field';
    BEGIN
        ASSERT ckpt.assert_valid(kind, doc) AND valid, 'assert_valid accepts an invalid document';
    EXCEPTION WHEN check_violation THEN
        ASSERT NOT valid, 'assert_valid refuses a valid document';
    END;

    IF kind = 'commit_batch' THEN
        BEGIN
            fingerprint := ckpt.batch_fingerprint(doc);
        EXCEPTION WHEN check_violation THEN
            NULL;
        END;
        ASSERT (fingerprint IS NULL) = coalesce(codes && '{wrong_type,missing_field,unknown_field,out_of_range,bad_value}', false),
            'only a structure rule stops a fingerprint';
        IF fingerprint IS NOT NULL THEN
            ASSERT fingerprint = reference_fingerprint(doc), 'wrong fingerprint';
        END IF;
    ELSIF valid AND kind = 'commit_namespace' THEN
        ASSERT ckpt.namespace_key(doc) = reference_key(doc), 'wrong namespace key';
    ELSIF valid AND kind = 'cut' THEN
        ASSERT (SELECT ckpt.cut_decode(record_key, record_value) - 'missing' FROM ckpt.cut_encode(doc)) = doc - 'missing',
            'a cut changes on its way through bytes';
    END IF;
    RETURN jsonb_build_array(valid, ckpt.redact(doc));
END $$;

CREATE FUNCTION probe_cut(key bytea, value bytea) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    cut jsonb;
BEGIN
    cut := ckpt.cut_decode(key, value);
    ASSERT cut IS NULL OR cut = (SELECT ckpt.cut_decode(record_key, record_value) FROM ckpt.cut_encode(cut)), 'no round trip';
    ASSERT NOT EXISTS (SELECT FROM ckpt.cut_lag(cut, cut -> 'offsets') WHERE remaining IS DISTINCT FROM 0), 'a cut lags itself';
    RETURN coalesce(cut, 'null');
EXCEPTION WHEN invalid_binary_representation THEN
    ASSERT cut IS NULL, 'cut_encode wrote a malformed record';
    RETURN to_jsonb(SQLSTATE);
END $$;

CREATE FUNCTION probe_chain_record(metadata bytea) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    tip jsonb := (SELECT ckpt.chain_tip(0, 'copy_segment_finished', metadata));
    decoded jsonb;
BEGIN
    decoded := ckpt.chain_record_decode(metadata);
    ASSERT ckpt.chain_record_decode(ckpt.chain_record_encode(decoded)) = decoded, 'no round trip';
    ASSERT tip -> 'record' = CASE WHEN decoded ->> 'head' IS NULL THEN 'null' ELSE decoded END, 'chain_tip reads it otherwise';
    RETURN decoded;
EXCEPTION WHEN invalid_binary_representation OR SQLSTATE 'KP005' THEN
    ASSERT decoded IS NULL AND tip -> 'record' = 'null', 'only one of chain_tip and the decoder refuses it';
    RETURN to_jsonb(SQLSTATE);
END $$;

CREATE FUNCTION probe_bookmark(stored jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    ASSERT (SELECT data FROM ckpt.bookmark_resolve(ckpt.bookmark_wrap('o', 3, stored), 'o', 3)) = stored, 'no round trip';
    RETURN (SELECT jsonb_build_array(p, u) FROM ckpt.bookmark_parse(stored) AS p, ckpt.exactly_once_unwrap(p.data) AS u);
END $$;

CREATE FUNCTION probe_canonical(doc jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    ASSERT ckpt.fingerprint(doc) = sha256(convert_to(ckpt.canonical_json(doc), 'UTF8')), 'the hash is not that of the text';
    ASSERT (SELECT ckpt.fingerprint_agg(r) = ckpt.fingerprint_agg(to_jsonb(r))
            FROM (SELECT doc::json, array_agg(part) AS parts, array_agg(part #>> '{}') AS texts,
                         array_agg(convert_to(part::text, 'UTF8')) AS bytes,
                         array_agg(ROW(number, number::text::float8, (number % 1e16)::money, (number % 1e18)::bigint,
                                       timestamptz '2000-01-01' + (number % 1e17 || ' us')::interval,
                                       date '2000-01-01' + (number % 2e6)::integer)) AS numbers
                  FROM jsonb_path_query(doc, 'strict $.**') AS part,
                       LATERAL (SELECT CASE WHEN jsonb_typeof(part) = 'number' THEN part::numeric END) AS cast_to (number)
                 ) AS r), 'a row is not hashed as its jsonb is';
    RETURN to_jsonb(ckpt.canonical_json(doc));
END $$;
