/* The kind commit_namespace, and the key that is made from it. */
#include "postgres.h"

#include "codec/big_endian.h"
#include "codec/hex.h"
#include "producer/laminar/namespace.h"
#include "value/digest.h"
#include "value/json.h"
#include "value/sql_function.h"

#define NIL_UUID "00000000-0000-0000-0000-000000000000"

static bool
is_deployment_id(Span text)
{
    char digits[UUID_CHARS];
    static const int hyphens[] = {8, 13, 18, 23};

    if (text.len != UUID_CHARS)
        return false;
    memcpy(digits, text.data, UUID_CHARS);

    /* Turns each expected hyphen into a digit, and anything else in its place into a non-digit. */
    for (size_t i = 0; i < lengthof(hyphens); i++)
        digits[hyphens[i]] = digits[hyphens[i]] == '-' ? '0' : '-';
    return chars_are_lower_hex(span_of(digits, UUID_CHARS)) && !span_is(text, NIL_UUID);
}

static bool
is_not_empty(Span text)
{
    return text.len > 0;
}

static const DocType canonical_version = {DOC_U16, DOC_POSITIVE};
static const DocType deployment_id = {
    DOC_STRING, .code = "bad_deployment_id", .demand = "a lowercase hyphenated UUID other than the nil UUID",
    .accepts = is_deployment_id,
    .schema = "\"pattern\": \"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$\", \"not\": {\"const\": \"" NIL_UUID
              "\"}"};
static const DocType sink_id = {DOC_STRING, .code = "empty", .demand = "at least one character",
                                .accepts = is_not_empty, .schema = "\"minLength\": 1"};

static const DocField identity_fields[] = {
    DOC_FIELD("canonical_version", canonical_version, PipelineIdentity, canonical_version),
    DOC_FIELD("sha256", doc_sha256, PipelineIdentity, sha256),
};
static const DocType identity = DOC_OBJECT(PipelineIdentity, identity_fields);

static const DocField namespace_fields[] = {
    DOC_FIELD("pipeline_identity", identity, Namespace, identity),
    DOC_FIELD("deployment_id", deployment_id, Namespace, deployment_id),
    DOC_FIELD("sink_id", sink_id, Namespace, sink_id),
};
const DocType namespace_type = DOC_OBJECT(Namespace, namespace_fields, .open = true);

void
namespace_key(const Namespace *namespace, char key[NAMESPACE_KEY_BYTES])
{
    const size_t prefix_len = sizeof NAMESPACE_KEY_PREFIX - 1;
    uint8 version[2];
    uint8 digest[SHA256_BYTES];

    big_endian_store(version, namespace->identity.canonical_version.u64, sizeof version);
    sha256_begin();
    sha256_add(version, sizeof version);
    digest_add(text_to_utf8(doc_text(&namespace->identity.sha256)));
    sha256_add("", 1);
    digest_add(text_to_utf8(doc_text(&namespace->deployment_id)));
    sha256_add("", 1);
    digest_add(text_to_utf8(doc_text(&namespace->sink_id)));
    digest_end(digest);

    memcpy(key, NAMESPACE_KEY_PREFIX, prefix_len);
    hex_write(digest, sizeof digest, key + prefix_len);
}

Datum
namespace_to_jsonb(const Namespace *namespace)
{
    return JSON_OBJECT_OF({"pipeline_identity", raw_to_jsonb_value(namespace->identity.self.raw)},
                          {"deployment_id", json_string(doc_text(&namespace->deployment_id))},
                          {"sink_id", json_string(doc_text(&namespace->sink_id))});
}

SQL_FUNCTION(ckpt_namespace_key)
{
    Namespace namespace;
    char key[NAMESPACE_KEY_BYTES];

    doc_read_valid("commit_namespace", &namespace_type, raw_of_jsonb(PG_GETARG_DATUM(0)), &namespace, NULL);
    namespace_key(&namespace, key);
    return span_to_datum(span_of(key, sizeof key));
}
