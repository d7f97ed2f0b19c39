/* The call manifest_put. */
#include "postgres.h"

#include "gate/gate.h"
#include "kind/domain.h"
#include "kind/kinds.h"
#include "state/backup/file_list.h"
#include "state/backup/manifest.h"
#include "state/backup/manifest_doc.h"
#include "state/backup/times.h"
#include "store/handle.h"
#include "value/canonical.h"

/* The data of a Span that was left out is NULL. */
typedef struct Offer
{
    Span id;
    Datum doc;
    Span kind;
    Span parent_id;
    uint8 fingerprint[SHA256_BYTES];
    NullableDatum taken_at;
    bool has_files;
    Names files;
    Span files_key;
} Offer;

/* A later PostgreSQL may put a name in quotes that the one which stored it did not, as with ml.json. */
static Span
stored_kind(const Row *manifest)
{
    Span kind = row_optional_span(manifest, MANIFEST_KIND);

    if (kind.data == NULL || memchr(kind.data, '.', kind.len) == NULL)
        return kind;
    return span_of_cstring(domain_name_text(domain_name_parse(kind)));
}

static const char *
describe_difference(const char *part, Span stored, Span offered)
{
    return psprintf("is stored with %s %s, but this call has %s", stored.data ? part : "no",
                    stored.data ? text_quoted(stored) : part, offered.data ? text_quoted(offered) : "none");
}

/* Until a manifest has files or names a files_key, a replay that adds files may choose it. */
static const char *
difference_in_files(const Key *key, const Row *known, const Offer *offer)
{
    bool has_files = row_has(known, MANIFEST_FILE_LIST);
    bool may_choose = offer->has_files && !has_files && !row_has(known, MANIFEST_FILES_KEY);
    Span files_key = manifest_files_key(known);

    if (offer->files_key.data && !may_choose && !span_equal(offer->files_key, files_key))
        return describe_difference("files_key", files_key, offer->files_key);
    if (offer->has_files && has_files && !names_equal(file_list_read(key->call, known), offer->files))
        return "is stored with other files";
    return NULL;
}

/* NULL if the offer is the known manifest again. */
static const char *
difference(const Key *key, const Row *known, const Offer *offer)
{
    Span kind = stored_kind(known);
    Span parent_id = row_optional_span(known, MANIFEST_PARENT_ID);
    TimestampTz taken_at = row_i64(known, MANIFEST_TAKEN_AT);

    if (memcmp(row_sha256(known, MANIFEST_FINGERPRINT), offer->fingerprint, SHA256_BYTES) != 0)
        return "is stored with other content";
    if (!span_equal_or_absent(kind, offer->kind))
        return describe_difference("kind", kind, offer->kind);
    if (!span_equal_or_absent(parent_id, offer->parent_id))
        return describe_difference("parent", parent_id, offer->parent_id);
    if (!offer->taken_at.isnull && DatumGetTimestampTz(offer->taken_at.value) != taken_at)
        return psprintf("is stored as taken at %s, but this call has %s", time_text(taken_at),
                        time_text(DatumGetTimestampTz(offer->taken_at.value)));
    return difference_in_files(key, known, offer);
}

static void
require_replay(const Key *key, const Row *known, const Offer *offer)
{
    const char *differs;

    if (manifest_standing(known) == STANDING_RETIRED)
        ereport(ERROR, errcode(ERRCODE_DIVERGED), errkey(key->name),
                errmsg("manifest %s of key %s is retired, and its id cannot be used again",
                       text_quoted(offer->id), text_quoted(key->name)),
                errhint("Its files may have been deleted. Give a new manifest a new id."));
    differs = difference(key, known, offer);
    if (differs)
        ereport(ERROR, errcode(ERRCODE_DIVERGED), errkey(key->name),
                errmsg("manifest %s of key %s %s", text_quoted(offer->id), text_quoted(key->name), differs),
                errhint("This is no retry. Stop, and compare it with its row in the view ckpt.manifests."));
}

static int64
next_seq(const Key *key)
{
    Range range = {&manifest_table, 1, {key->datum}, .index = MANIFESTS_BY_SEQ, .backwards = true};
    Row last;

    return (store_find(key->call, &range, &last) ? row_i64(&last, MANIFEST_SEQ) : NO_MANIFEST) + 1;
}

/* Notes the offer's files_key and files in the row, which the caller then writes. */
static void
attach_files(const Key *key, Row *manifest, const Offer *offer)
{
    if (offer->files_key.data)
        row_set(manifest, MANIFEST_FILES_KEY, some_span(offer->files_key));
    file_sharer_note(key, manifest_files_key(manifest));
    if (offer->has_files)
        file_list_add(key->call, manifest, offer->files);
}

static TimestampTz
time_taken(const Key *key, const Offer *offer, TimestampTz now, TimestampTz parents)
{
    TimestampTz given = DatumGetTimestampTz(offer->taken_at.value);

    if (offer->taken_at.isnull)
        return Max(now, parents);
    if (given < parents)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("manifest %s of key %s cannot be taken at %s, before its parent %s",
                       text_quoted(offer->id), text_quoted(key->name), time_text(given),
                       text_quoted(offer->parent_id)),
                errdetail("The parent was taken at %s.", time_text(parents)),
                errhint("When you import older backups, give each of them its taken_at."));
    return given;
}

static void
insert_manifest(const Key *key, const Offer *offer)
{
    int64 seq = next_seq(key);
    Datum handle = handle_of(offer->id);
    NullableDatum parent_seq = NONE;
    Standing standing = STANDING_SOUND;
    TimestampTz now = GetCurrentTimestamp();
    TimestampTz parent_taken_at = DT_NOBEGIN;
    TimestampTz taken_at;
    Row row;

    if (offer->parent_id.data)
    {
        manifest_require(key, offer->parent_id, "parent manifest", &row);
        parent_seq = row_nullable(&row, MANIFEST_SEQ);
        parent_taken_at = row_i64(&row, MANIFEST_TAKEN_AT);
        if (!standing_is_sound(manifest_standing(&row)))
            standing = STANDING_UNSOUND;
    }
    taken_at = time_taken(key, offer, now, parent_taken_at);
    ROW_BUILD(&row, &manifest_table, some(key->datum), some(handle), some(Int64GetDatum(seq)), parent_seq,
              some_standing(standing), some(TimestampTzGetDatum(now)),
              handle_is_hash(handle) ? some_span(offer->id) : NONE, some_span(offer->parent_id),
              some_span(offer->kind), some_span(span_of(offer->fingerprint, SHA256_BYTES)),
              some(BoolGetDatum(manifest_doc_holds_token(offer->doc))));
    /* The store does not compute generated columns. */
    row_set(&row, MANIFEST_TAKEN_AT, some(TimestampTzGetDatum(taken_at)));
    if (taken_at != now)
        row_set(&row, MANIFEST_OTHER_TIME, row_nullable(&row, MANIFEST_TAKEN_AT));
    attach_files(key, &row, offer);
    store_insert(key->call, &row);
    manifest_doc_insert(key, seq, offer->doc);
}

static KeyChange
replay(const Key *key, Row *known, const Offer *offer)
{
    require_replay(key, known, offer);
    if (!offer->has_files || row_has(known, MANIFEST_FILE_LIST))
        return KEY_HELD;
    access_require(key->call, manifest_files_key(known), ACCESS_WRITE);
    attach_files(key, known, offer);
    store_update(key->call, known);
    return KEY_WRITTEN;
}

static void
read_time_and_files(const Call *call, Offer *offer)
{
    FunctionCallInfo fcinfo = call->fcinfo;

    offer->taken_at = fcinfo->args[6];
    if (!offer->taken_at.isnull)
        past_time(offer->taken_at.value, "taken_at");
    offer->has_files = !PG_ARGISNULL(7);
    offer->files = names_argument(call, 7, "an element of files");
    if (!PG_ARGISNULL(8))
    {
        offer->files_key = name_argument(call, 8, "files_key");
        access_require(call, offer->files_key, ACCESS_WRITE);
    }
}

SQL_FUNCTION(ckpt_manifest_put)
{
    Call call;
    Key key;
    Span name;
    Offer offer = {0};
    uint64 token;
    Row known;
    bool is_known;
    KeyChange change = KEY_MOVED;

    call_begin(&call, "manifest_put", fcinfo);
    name = key_argument(&call, 0);
    offer.id = name_argument(&call, 1, "manifest_id");
    offer.doc = storable_argument(required_argument(&call, 2, "doc"), "manifest", name);
    token = optional_token_argument(&call, 4);
    if (!PG_ARGISNULL(5))
        offer.parent_id = name_argument(&call, 5, "parent_id");
    if (!PG_ARGISNULL(3))
    {
        const Kind *kind = kind_named(span_of_datum(PG_GETARG_DATUM(3)));

        kind_require_valid(kind, raw_of_jsonb(offer.doc));
        offer.kind = span_of_cstring(kind->name);
    }
    read_time_and_files(&call, &offer);
    json_fingerprint(offer.doc, offer.fingerprint);
    gate_guard(&key, &call, name, ACCESS_WRITE, token);
    /* Naming files waits for an open files_expire. */
    if (offer.has_files)
        key_create_before_wait(&key);

    is_known = manifest_find(&key, offer.id, &known);
    if (is_known)
        change = replay(&key, &known, &offer);
    else
    {
        insert_manifest(&key, &offer);
        progress_note(name);
    }
    key_save(&key, change);
    return call_return(&call, some_text(is_known ? "replayed" : "stored"));
}
