/* The call manifest_put. */
#include "postgres.h"

#include "gate/gate.h"
#include "kind/domain.h"
#include "kind/kinds.h"
#include "state/backup/manifest.h"
#include "state/backup/manifest_doc.h"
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

/* NULL if the offer is the known manifest again. */
static const char *
difference(const Row *known, const Offer *offer)
{
    Span kind = stored_kind(known);
    Span parent_id = row_optional_span(known, MANIFEST_PARENT_ID);

    if (memcmp(row_sha256(known, MANIFEST_FINGERPRINT), offer->fingerprint, SHA256_BYTES) != 0)
        return "is stored with other content";
    if (!span_equal_or_absent(kind, offer->kind))
        return describe_difference("kind", kind, offer->kind);
    if (!span_equal_or_absent(parent_id, offer->parent_id))
        return describe_difference("parent", parent_id, offer->parent_id);
    return NULL;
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
    differs = difference(known, offer);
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

static void
insert_manifest(const Key *key, const Offer *offer)
{
    int64 seq = next_seq(key);
    Datum handle = handle_of(offer->id);
    NullableDatum parent_seq = NONE;
    Standing standing = STANDING_SOUND;
    Row row;

    if (offer->parent_id.data)
    {
        manifest_require(key, offer->parent_id, "parent manifest", &row);
        parent_seq = row_nullable(&row, MANIFEST_SEQ);
        if (!standing_is_sound(manifest_standing(&row)))
            standing = STANDING_UNSOUND;
    }
    ROW_BUILD(&row, &manifest_table, some(key->datum), some(handle), some(Int64GetDatum(seq)), parent_seq,
              some_standing(standing), some_now(), handle_is_hash(handle) ? some_span(offer->id) : NONE,
              some_span(offer->parent_id), some_span(offer->kind),
              some_span(span_of(offer->fingerprint, SHA256_BYTES)),
              some(BoolGetDatum(manifest_doc_holds_token(offer->doc))));
    store_insert(key->call, &row);
    manifest_doc_insert(key, seq, offer->doc);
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
    json_fingerprint(offer.doc, offer.fingerprint);
    gate_guard(&key, &call, name, ACCESS_WRITE, token);

    is_known = manifest_find(&key, offer.id, &known);
    if (is_known)
        require_replay(&key, &known, &offer);
    else
        insert_manifest(&key, &offer);
    if (!is_known)
        progress_note(name);
    key_save(&key, is_known ? KEY_HELD : KEY_MOVED);
    return call_return(&call, some_text(is_known ? "replayed" : "stored"));
}
