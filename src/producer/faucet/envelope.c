/* Wrapping and opening bookmarks, and judging who may use one. */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/rel.h"

#include "producer/faucet/envelope.h"
#include "value/json.h"
#include "value/sql_function.h"

const char *const compatibility_names[] = {
    [COMPAT_CURRENT] = "current",           [COMPAT_MIGRATE] = "migrate",
    [COMPAT_NEWER_SCHEMA] = "newer_schema", [COMPAT_OTHER_OWNER] = "other_owner",
    [COMPAT_NEWER_FORMAT] = "newer_format",
};

Shape
shape_arguments(Span owner, int64 version)
{
    return (Shape){sized_argument(owner, "owner", MAX_NAME_BYTES),
                   i64_argument(version, "schema_version", 0, MAX_SCHEMA_VERSION)};
}

Bookmark
envelope_parse(RawValue stored)
{
    RawValue data = raw_field(stored, "data");
    RawValue owner;
    uint64 format;
    uint64 version = 0;

    if (data.type == RAW_ABSENT || !raw_u64(raw_field(stored, "faucet_state"), &format))
        return (Bookmark){.data = stored};

    owner = raw_field(stored, "owner");
    raw_u64(raw_field(stored, "schema"), &version);
    return (Bookmark){
        true,
        (int64) Min(format, PG_UINT32_MAX),
        {owner.type == RAW_STRING ? raw_text(owner) : span_of(NULL, 0), (int64) Min(version, PG_UINT32_MAX)},
        data};
}

Datum
envelope_wrap(Shape shape, RawValue data)
{
    return JSON_OBJECT_OF({"data", raw_to_jsonb_value(data)}, {"owner", json_string(shape.owner)},
                          {"schema", json_u64((uint64) shape.version)},
                          {"faucet_state", json_u64(ENVELOPE_FORMAT)});
}

/* A bookmark without an owner is anyone's. */
static bool
belongs_to_another(Shape stored, Span owner)
{
    return stored.owner.data != NULL && (owner.data == NULL || !span_equal(stored.owner, owner));
}

Compatibility
envelope_compatibility(const Bookmark *stored, Shape reader)
{
    if (stored->format > ENVELOPE_FORMAT)
        return COMPAT_NEWER_FORMAT;
    if (belongs_to_another(stored->shape, reader.owner))
        return COMPAT_OTHER_OWNER;
    if (stored->shape.version > reader.version)
        return COMPAT_NEWER_SCHEMA;
    return stored->shape.version < reader.version ? COMPAT_MIGRATE : COMPAT_CURRENT;
}

static const char *
why_ahead_of(const Bookmark *stored, int64 format, Shape shape)
{
    if (stored->format > format)
        return psprintf("has format " INT64_FORMAT ", which is newer than format " INT64_FORMAT
                        " (newer_format)",
                        stored->format, format);
    if (belongs_to_another(stored->shape, shape.owner))
        return psprintf("belongs to %s, not to %s (other_owner)", text_quoted(stored->shape.owner),
                        shape.owner.data ? text_quoted(shape.owner) : "no owner");
    if (stored->shape.version > shape.version)
        return psprintf("has version " INT64_FORMAT ", which is newer than version " INT64_FORMAT
                        " (newer_schema)",
                        stored->shape.version, shape.version);
    return NULL;
}

const char *
envelope_unusable_by(const Bookmark *stored, Shape user)
{
    return why_ahead_of(stored, ENVELOPE_FORMAT, user);
}

const char *
envelope_not_replaceable_by(const Bookmark *stored, const Bookmark *next)
{
    return why_ahead_of(stored, next->format, next->shape);
}

ExactlyOnce
exactly_once_unwrap(RawValue data)
{
    ExactlyOnce result = {false, data, 0};
    uint64 marker;

    if (raw_u64(raw_field(data, "__faucet_eo"), &marker) && marker == 1)
    {
        result.wrapped = true;
        result.bookmark = raw_field(data, "bookmark");
        if (result.bookmark.type == RAW_ABSENT)
            result.bookmark.type = RAW_NULL;
        raw_u64(raw_field(data, "seq"), &result.seq);
    }
    return result;
}

Datum
exactly_once_wrap(RawValue bookmark, uint64 seq)
{
    return JSON_OBJECT_OF({"seq", json_u64(seq)}, {"bookmark", raw_to_jsonb_value(bookmark)},
                          {"__faucet_eo", json_u64(1)});
}

SQL_FUNCTION(ckpt_bookmark_wrap)
{
    Shape shape = shape_arguments(span_of_datum(PG_GETARG_DATUM(0)), PG_GETARG_INT64(1));

    return PG_GETARG_BOOL(3) ? PG_GETARG_DATUM(2) : envelope_wrap(shape, raw_of_jsonb(PG_GETARG_DATUM(2)));
}

SQL_FUNCTION(ckpt_bookmark_parse)
{
    Bookmark bookmark = envelope_parse(raw_of_jsonb(PG_GETARG_DATUM(0)));

    result_begin(fcinfo);
    RESULT_ADD(some(Int64GetDatum(bookmark.format)), some_span(bookmark.shape.owner),
               some(Int64GetDatum(bookmark.shape.version)), some(json_datum_of(bookmark.data)));
    PG_RETURN_VOID();
}

SQL_FUNCTION(ckpt_bookmark_compat)
{
    Bookmark bookmark = envelope_parse(raw_of_jsonb(PG_GETARG_DATUM(0)));
    Shape reader = shape_arguments(span_of_datum(PG_GETARG_DATUM(1)), PG_GETARG_INT64(2));

    return some_text(compatibility_names[envelope_compatibility(&bookmark, reader)]).value;
}

SQL_FUNCTION(ckpt_exactly_once_wrap)
{
    if (PG_ARGISNULL(1))
        PG_RETURN_NULL();
    return exactly_once_wrap(PG_ARGISNULL(0) ? (RawValue){.type = RAW_NULL}
                                             : raw_of_jsonb(PG_GETARG_DATUM(0)),
                             u64_argument(PG_GETARG_DATUM(1), "seq", 0));
}

SQL_FUNCTION(ckpt_exactly_once_unwrap)
{
    ExactlyOnce content = exactly_once_unwrap(raw_of_jsonb(PG_GETARG_DATUM(0)));

    result_begin(fcinfo);
    RESULT_ADD(content.bookmark.type == RAW_NULL ? NONE : some(json_datum_of(content.bookmark)),
               some_u64(content.seq));
    PG_RETURN_VOID();
}

static Bookmark
bookmark_in_row(const TriggerData *trigger, HeapTuple row, AttrNumber column)
{
    bool is_null;
    Datum stored = heap_getattr(row, column, RelationGetDescr(trigger->tg_relation), &is_null);

    return is_null ? (Bookmark){0} : envelope_parse(raw_of_jsonb(stored));
}

SQL_FUNCTION(ckpt_guard_bookmark)
{
    AttrNumber column = trigger_jsonb_column(fcinfo, "guard_bookmark", 1, "'column'");
    const TriggerData *trigger = (TriggerData *) fcinfo->context;

    if (TRIGGER_FIRED_BY_UPDATE(trigger->tg_event))
    {
        Bookmark stored = bookmark_in_row(trigger, trigger->tg_trigtuple, column);
        Bookmark next = bookmark_in_row(trigger, trigger->tg_newtuple, column);
        const char *objection =
            stored.enveloped && next.enveloped ? envelope_not_replaceable_by(&stored, &next) : NULL;

        if (objection)
            ereport(ERROR, errcode(ERRCODE_INCOMPATIBLE),
                    errmsg("the bookmark in column \"%s\" of \"%s\" %s", trigger->tg_trigger->tgargs[0],
                           RelationGetRelationName(trigger->tg_relation), objection),
                    errhint("Run the release that wrote it, or delete the row to start again."),
                    errtablecol(trigger->tg_relation, column));
    }
    return PointerGetDatum(trigger_row(trigger));
}
