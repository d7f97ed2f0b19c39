/* Telling the kinds of position apart, for the repairs that must not miss one. */
#include "postgres.h"

#include "access/xact.h"
#include "utils/snapmgr.h"

#include "gate/item_table.h"
#include "gate/progress.h"
#include "state/bookmark/bookmark.h"
#include "state/cursor/cursor.h"
#include "state/position.h"

/* The Kafka clients keep a note of their own in this bookmark, beside the cursor. */
#define KAFKA_OWNER "ckpt.kafka"

static const struct
{
    const char *name;
    const char *repair;
} kinds[] = {
    [AT_CURSOR] = {"a cursor", "ckpt.cursor_rewind"},
    [AT_ITEMS] = {"items", "ckpt.item_forget"},
    [AT_WATERMARK] = {"a watermark", "ckpt.bookmark_rewind"},
    [AT_BOOKMARK] = {"a bookmark", "ckpt.bookmark_rewind"},
};

const char *
position_name(PositionKind kind)
{
    return kinds[kind].name;
}

const char *
position_repair(PositionKind kind)
{
    return kinds[kind].repair;
}

static bool
has_items(const Key *key, bool with_own)
{
    bool found = false;
    RowScan scan;
    Row row;

    scan_begin(key->call, &scan, &(Range){&item_table, 1, {key->datum}});
    while (!found && scan_next(&scan, &row))
        found = !item_has_expired(&row) && (with_own || !TransactionIdIsCurrentTransactionId(row.xmin));
    scan_end(&scan);
    return found;
}

static PositionKind
bookmark_kind(const Key *key, Revision *current)
{
    if (!revision_current(key, current) || span_is(current->bookmark.shape.owner, KAFKA_OWNER))
        return NO_POSITION;
    return span_is(current->bookmark.shape.owner, WATERMARK_OWNER) ? AT_WATERMARK : AT_BOOKMARK;
}

PositionKind
position_kind(const Key *key)
{
    Revision current;

    if (cursor_position(key) > 0)
        return AT_CURSOR;
    return has_items(key, true) ? AT_ITEMS : bookmark_kind(key, &current);
}

static bool
is_as_before(const Key *key, const Revision *current)
{
    Revision earlier = *current;

    while (earlier.is_own)
        if (!revision_find(key, earlier.number - 1, &earlier))
            return false;
    return revisions_agree(current, &earlier);
}

/* A cursor that has only moved forwards still rests on the old position. */
static PositionKind
kept_position(const Key *key)
{
    Revision current;
    PositionKind kind;

    if (deeds_on_key(key->name, REPAIRED_CURSOR))
        return NO_POSITION;
    if (cursor_position(key) > 0)
        return AT_CURSOR;
    if (has_items(key, false))
        return AT_ITEMS;
    kind = bookmark_kind(key, &current);
    return kind != NO_POSITION && is_as_before(key, &current) ? kind : NO_POSITION;
}

static void
require_change(Span name, const void *unused pg_attribute_unused())
{
    PositionKind kept;
    Call call;
    Key key;

    /* Large values can be read only under a snapshot, and a commit has none. */
    PushActiveSnapshot(GetTransactionSnapshot());
    call_begin(&call, "source_reset", NULL);
    key_init(&key, &call, name);
    key_read(&key);
    kept = kept_position(&key);
    call_end(&call);
    PopActiveSnapshot();
    if (kept != NO_POSITION)
        ereport(ERROR, errcode(ERRCODE_CALL_MISSING), errkey(name),
                errmsg("key %s has a new source, and still has %s from the old one", text_quoted(name),
                       position_name(kept)),
                errhint("In the same transaction call %s, or start anew with ckpt.key_drop and "
                        "ckpt.key_resume. If the new "
                        "source has the same records at the same positions, pass keep_position => true.",
                        position_repair(kept)));
}

void
position_demand_change(const Key *key)
{
    if (position_kind(key) != NO_POSITION)
        commit_demand(require_change, key->name, NULL);
}
