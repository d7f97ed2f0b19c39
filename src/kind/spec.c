/*
 * The type ckpt.kind_spec: JSON text that is kept compressed. PostgreSQL stores a constraint's literal as a
 * decimal number for each byte, and every connection parses those again after any constraint has changed.
 */
#include "postgres.h"

#include "common/pg_lzcompress.h"
#include "utils/fmgrprotos.h"

#include "kind/spec.h"
#include "value/json.h"
#include "value/sql_function.h"

/* A restore parses the schema from text, and PostgreSQL's default stack allows about this much. */
#define MAX_SCHEMA_DEPTH 10240

/* Constraints hold this layout, so it can never change. */
typedef struct PackedSpec
{
    int32 varlena_header;
    int32 text_bytes;
    char bytes[]; /* by pglz, or the text itself if they are as many */
} PackedSpec;

static Span
root_of(SchemaSpec spec)
{
    return spec.root != 0 ? span_of_datum(spec.root) : span_of("", 0);
}

/* A dump holds the schema as text, in which a number such as 1e100000 is far longer than in jsonb. */
static void
require_restorable(SchemaSpec spec)
{
    JsonExtent schema = json_extent(raw_of_jsonb(spec.schema), SCHEMA_MAX_BYTES);
    JsonExtent refs = json_extent(raw_of_jsonb(spec.refs), SCHEMA_MAX_BYTES);

    if (schema.text_bytes + refs.text_bytes + root_of(spec).len > SCHEMA_MAX_BYTES)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("a kind's schema with its refs and root must be at most %d bytes as text",
                       SCHEMA_MAX_BYTES));
    if (Max(schema.depth, refs.depth) > MAX_SCHEMA_DEPTH)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("a kind's schema must be nested at most %d levels deep, found %d", MAX_SCHEMA_DEPTH,
                       Max(schema.depth, refs.depth)));
}

static char *
jsonb_text(Datum jsonb)
{
    return DatumGetCString(DirectFunctionCall1(jsonb_out, jsonb));
}

static Datum
compressed(Span text)
{
    PackedSpec *packed = palloc(sizeof *packed + PGLZ_MAX_OUTPUT(text.len));
    int32 size = pglz_compress(text.data, (int32) text.len, packed->bytes, PGLZ_strategy_always);

    packed->text_bytes = (int32) text.len;
    if (size < 0 || size >= packed->text_bytes)
    {
        size = packed->text_bytes;
        memcpy(packed->bytes, text.data, text.len);
    }
    SET_VARSIZE(packed, sizeof *packed + size);
    return PointerGetDatum(packed);
}

SchemaSpec
spec_pack(SchemaSpec spec)
{
    StringInfoData text;

    require_restorable(spec);
    initStringInfo(&text);
    appendStringInfo(&text, "{\"draft\": \"%s\", \"formats\": %s, ", schema_draft_name(spec.draft),
                     spec.formats ? "true" : "false");
    if (spec.root != 0)
    {
        Span root = root_of(spec);

        appendStringInfo(&text, "\"root\": %s, ",
                         jsonb_text(json_datum_of((RawValue){root.data, (uint32) root.len, RAW_STRING})));
    }
    appendStringInfo(&text, "\"schema\": %s, \"refs\": %s}", jsonb_text(spec.schema), jsonb_text(spec.refs));
    spec.packed = compressed(span_of(text.data, (size_t) text.len));
    return spec;
}

char *
spec_text(Datum datum)
{
    const PackedSpec *packed = (const PackedSpec *) PG_DETOAST_DATUM(datum);
    int32 size = (int32) (VARSIZE(packed) - sizeof *packed);
    char *text = palloc0((size_t) packed->text_bytes + 1);

    if (size == packed->text_bytes)
        memcpy(text, packed->bytes, (size_t) size);
    else if (pglz_decompress(packed->bytes, size, text, packed->text_bytes, true) < 0)
        ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("a kind's stored schema is corrupt"));
    return text;
}

static SchemaSpec
spec_of_text(const char *text)
{
    RawValue whole = raw_of_jsonb(DirectFunctionCall1(jsonb_in, CStringGetDatum(text)));
    RawValue schema = raw_field(whole, "schema");
    RawValue refs = raw_field(whole, "refs");
    RawValue draft = raw_field(whole, "draft");
    RawValue formats = raw_field(whole, "formats");
    RawValue root = raw_field(whole, "root");
    bool has_root = root.type == RAW_STRING;

    if (schema.type == RAW_ABSENT || refs.type == RAW_ABSENT || draft.type != RAW_STRING ||
        formats.type != RAW_BOOLEAN || raw_count(whole) != 4U + has_root)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("a ckpt.kind_spec is an object with schema, refs, draft, formats and optionally root"));
    return (SchemaSpec){json_datum_of(schema), json_datum_of(refs), schema_draft_named(raw_text(draft)),
                        formats.len != 0, .root = has_root ? span_to_datum(raw_text(root)) : 0};
}

SchemaSpec
spec_unpack(Datum packed)
{
    SchemaSpec spec = spec_of_text(spec_text(packed));

    spec.packed = packed;
    return spec;
}

SchemaSource
spec_source(SchemaSpec spec)
{
    return (SchemaSource){raw_of_jsonb(spec.schema),
                          raw_of_jsonb(spec.refs),
                          spec.draft,
                          spec.formats,
                          spec.packed != 0,
                          root_of(spec)};
}

const char *
spec_difference(SchemaSpec a, SchemaSpec b)
{
    return !json_equal(a.schema, b.schema)       ? "another schema"
           : !json_equal(a.refs, b.refs)         ? "other refs"
           : !span_equal(root_of(a), root_of(b)) ? "another root"
           : a.draft != b.draft                  ? "another draft"
           : a.formats != b.formats              ? "another setting of formats"
                                                 : NULL;
}

SQL_FUNCTION(ckpt_kind_spec_in)
{
    return spec_pack(spec_of_text(PG_GETARG_CSTRING(0))).packed;
}

SQL_FUNCTION(ckpt_kind_spec_out)
{
    PG_RETURN_CSTRING(spec_text(PG_GETARG_DATUM(0)));
}
