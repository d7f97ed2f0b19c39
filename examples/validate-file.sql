-- Validates a JSON file on the client's machine. Exits with 0 if it is valid, and otherwise says why not.
--   psql -X -q -v kind=checkpoint_set -v file=manifest.json -f examples/validate-file.sql
--   psql -X -q -v schema=manifest.schema.json -v file=manifest.json -f examples/validate-file.sql
-- Connect to any database that has ckpt, such as the one of "make psql". Nothing is written to it.
-- The kind may be one of your own. A schema file may come with -v refs=FILE, -v draft=07 and -v formats=on.
\set ON_ERROR_STOP on
\set SHOW_CONTEXT never

SELECT NOT :{?file} OR :{?kind} = :{?schema} OR :{?kind} AND (:{?refs} OR :{?draft} OR :{?formats}) AS is_misused \gset
\if :is_misused
    DO $$ BEGIN RAISE 'give -v file=FILE, and either -v kind=KIND or -v schema=FILE'
                USING HINT = 'Only a schema file takes refs, draft and formats.'; END $$;
\endif

-- A DO block takes no arguments, so they go in settings of this transaction.
-- As base64, a file's bytes reach the server as they are, whatever the client's encoding.
BEGIN READ ONLY;
\set content `base64 < :'file'`
SET LOCAL validate.file = :'content';
\if :{?kind}
    SET LOCAL validate.kind = :'kind';
\else
    \set content `base64 < :'schema'`
    SET LOCAL validate.schema = :'content';
\endif
\if :{?refs}
    \set content `base64 < :'refs'`
    SET LOCAL validate.refs = :'content';
\endif
\if :{?draft}
    SET LOCAL validate.draft = :'draft';
\endif
\if :{?formats}
    SET LOCAL validate.formats = :'formats';
\endif
SELECT set_config('validate.given', concat_ws(',', 'file', CASE WHEN :{?schema} THEN 'schema' END,
                                                           CASE WHEN :{?refs} THEN 'refs' END), true) \gset

DO $$
DECLARE
    input text;
    what text;
    bytes bytea;
    parsed jsonb := '{"refs": {}}';
    detail text;
    context text;
BEGIN
    FOREACH input IN ARRAY string_to_array(current_setting('validate.given'), ',') LOOP
        what := CASE input WHEN 'file' THEN 'the file' ELSE format('the %s file', input) END;
        bytes := decode(current_setting('validate.' || input), 'base64');
        IF bytes = '' THEN
            RAISE '% is empty, or cannot be read', what;
        ELSIF position(decode('00', 'hex') IN bytes) > 0 THEN
            RAISE '% is not UTF-8: it has zero bytes, as UTF-16 does', what
                USING HINT = 'Save it as UTF-8, or convert it with: iconv -f UTF-16 -t UTF-8';
        ELSIF substr(bytes, 1, 3) = decode('efbbbf', 'hex') THEN
            bytes := substr(bytes, 4);
        END IF;
        BEGIN
            parsed := parsed || jsonb_build_object(input, convert_from(bytes, 'UTF8')::jsonb);
        EXCEPTION WHEN data_exception THEN
            GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, context = PG_EXCEPTION_CONTEXT;
            RAISE 'in %: %', what, concat_ws(chr(10), SQLERRM, nullif(detail, ''),
                                             CASE WHEN detail <> '' THEN split_part(context, chr(10), 1) END)
                USING ERRCODE = SQLSTATE;
        END;
    END LOOP;

    IF parsed ? 'schema' THEN
        PERFORM ckpt.assert_schema(parsed -> 'schema', parsed -> 'file', parsed -> 'refs',
                                   coalesce(nullif(current_setting('validate.draft', true), ''), '2020-12'),
                                   coalesce(nullif(current_setting('validate.formats', true), ''), 'off')::boolean);
    ELSE
        PERFORM ckpt.assert_valid(current_setting('validate.kind'), parsed -> 'file');
    END IF;
END $$;
COMMIT;

\if :{?kind}
    \echo :file is a valid :kind
\else
    \echo :file matches :schema
\endif
