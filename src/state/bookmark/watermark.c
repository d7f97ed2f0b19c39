/* Watermarks: positions that are no single integer, kept as a key's bookmark. */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "gate/gate.h"
#include "state/bookmark/bookmark.h"
#include "state/bookmark/watermark_order.h"
#include "value/json.h"

#define WATERMARK_VERSION 1

#define NO_WATERMARK ((RawValue){.type = RAW_ABSENT})

static const char *
describe_watermark(RawValue watermark)
{
    StringInfoData text;
    RawCursor items;

    if (watermark.type != RAW_ARRAY)
        return watermark.type == RAW_ABSENT ? "absent" : describe_value(watermark);
    initStringInfo(&text);
    items = raw_children(watermark);
    for (uint32 i = 0; i < Min(raw_count(watermark), MAX_WATERMARK_ITEMS); i++)
        appendStringInfo(&text, "%s%s", i > 0 ? ", " : "", describe_value(raw_next(&items)));
    return psprintf("[%s%s]", text.data, raw_count(watermark) > MAX_WATERMARK_ITEMS ? ", ..." : "");
}

static RawValue
checked_watermark(Datum jsonb, const char *name, Span key)
{
    RawValue watermark = raw_of_jsonb(jsonb);

    if (!is_watermark(watermark))
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("%s for key %s must be a number, a string, or an array of 1 to %d of them, found %s", name,
                   text_quoted(key), MAX_WATERMARK_ITEMS, describe_watermark(watermark)),
            errhint(
                "Build it from columns that are never NULL, as in jsonb_build_array(updated_at, id). For no "
                "watermark yet, expected is SQL's NULL."));
    return watermark;
}

static void
require_above(RawValue watermark, RawValue expected, Span key)
{
    WatermarkOrder order = watermark_compare(watermark, expected);

    if (order == WATERMARK_INCOMPARABLE)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("watermark %s for key %s cannot be compared with expected, %s",
                       describe_watermark(watermark), text_quoted(key), describe_watermark(expected)),
                errhint("Keep to one shape: numbers, timestamps with a zone (Z, +01 or +01:00), or other "
                        "strings, in arrays of one length."));
    if (order != WATERMARK_ABOVE)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("watermark for key %s must be above expected (%s), found %s", text_quoted(key),
                       describe_watermark(expected), describe_watermark(watermark)),
                order == WATERMARK_EQUAL ? errhint("With nothing new to load, leave the watermark as it is.")
                                         : errhint("Only ckpt.bookmark_rewind moves a watermark back. Pass "
                                                   "an id or an LSN as a number: strings compare bytewise."));
}

static void
raise_other_bookmark(const Key *key, const Bookmark *bookmark)
{
    Span owner = bookmark->shape.owner;

    ereport(ERROR, errcode(ERRCODE_INCOMPATIBLE), errkey(key->name),
            errmsg("the bookmark of key %s is no watermark", text_quoted(key->name)),
            errdetail("It has %s, version " INT64_FORMAT ", and %s as its data.",
                      owner.data ? psprintf("the owner %s", text_quoted(owner)) : "no owner",
                      bookmark->shape.version, describe_type(bookmark->data.type)),
            errhint("Use another key. To change over, call ckpt.bookmark_delete and ckpt.watermark_advance "
                    "in one transaction."));
}

static RawValue
stored_watermark(const Key *key, Revision *current)
{
    const Bookmark *bookmark;

    if (!revision_current(key, current))
        return NO_WATERMARK;
    bookmark = revision_content(current);
    if (!span_is(bookmark->shape.owner, WATERMARK_OWNER) || bookmark->shape.version != WATERMARK_VERSION ||
        bookmark->format > ENVELOPE_FORMAT || !is_watermark(bookmark->data))
        raise_other_bookmark(key, bookmark);
    return bookmark->data;
}

static void
require_expected(RawValue stored, RawValue expected, Span key)
{
    if (stored.type == RAW_ABSENT || expected.type == RAW_ABSENT
            ? stored.type != expected.type
            : watermark_compare(stored, expected) != WATERMARK_EQUAL)
        ereport(ERROR, errcode(ERRCODE_CONFLICT), errkey(key),
                errmsg("the watermark of key %s is %s, expected %s", text_quoted(key),
                       describe_watermark(stored), describe_watermark(expected)),
                errhint("Roll back, read it again with ckpt.watermark_get, and resume from there."));
}

SQL_FUNCTION(ckpt_watermark_get)
{
    Call call;
    Key key;
    Revision current;
    RawValue watermark;

    call_begin(&call, "watermark_get", fcinfo);
    gate_enter(&key, &call, key_argument(&call, 0), ACCESS_READ);
    /* In the snapshot of the key's row, no prune has removed the revision that it names. */
    store_open(&call, &bookmark_table, AccessShareLock);
    key_read_for_statement(&key);
    watermark = stored_watermark(&key, &current);
    return call_return(&call, watermark.type == RAW_ABSENT ? NONE : some(json_datum_of(watermark)));
}

SQL_FUNCTION(ckpt_watermark_advance)
{
    Call call;
    Key key;
    Put put = {.writer = {span_of_cstring(WATERMARK_OWNER), WATERMARK_VERSION}};
    RawValue watermark;
    RawValue expected = NO_WATERMARK;
    Revision current;
    Revision next;

    call_begin(&call, "watermark_advance", fcinfo);
    put.key = key_argument(&call, 0);
    put.data = fetch_storable(required_argument(&call, 2, "watermark"), "watermark", put.key);
    put.token = token_argument(&call, 3);
    watermark = checked_watermark(put.data, "watermark", put.key);
    if (!PG_ARGISNULL(1))
    {
        expected =
            checked_watermark(fetch_storable(PG_GETARG_DATUM(1), "watermark", put.key), "expected", put.key);
        require_above(watermark, expected, put.key);
    }
    next = revision_to_put(&put);
    optional_timeout_argument(&call, 4);
    gate_guard(&key, &call, put.key, ACCESS_WRITE, put.token);

    /* One lock then serves the read and the write. */
    store_open(&call, &bookmark_table, RowExclusiveLock);
    require_expected(stored_watermark(&key, &current), expected, put.key);
    progress_note(put.key);
    revision_add(&key, &current, &next);
    call_end(&call);
    PG_RETURN_VOID();
}
