-- Whether the three calls agree on each of the documents.
CREATE FUNCTION probe_schema(schema jsonb, docs jsonb, refs jsonb, draft text, formats boolean) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    doc jsonb;
    valid boolean;
BEGIN
    FOR doc IN SELECT jsonb_array_elements(docs) LOOP
        valid := ckpt.matches_schema(schema, doc, refs, draft, formats);
        IF valid = EXISTS (SELECT FROM ckpt.schema_violations(schema, doc, refs, draft, formats)) THEN
            RETURN false;
        END IF;
        BEGIN
            PERFORM ckpt.assert_schema(schema, doc, refs, draft, formats);
            IF NOT valid THEN
                RETURN false;
            END IF;
        EXCEPTION WHEN check_violation THEN
            IF valid THEN
                RETURN false;
            END IF;
        END;
    END LOOP;
    RETURN true;
END $$;
