/* Seals: a chain's head under an HMAC, to keep where the database's administrators cannot change it. */
#include "postgres.h"

#include <openssl/crypto.h>

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/uuid.h"

#include "codec/hex.h"
#include "codec/sha256.h"
#include "gate/gate.h"
#include "state/chain/chain.h"
#include "store/extension.h"
#include "value/json.h"

#define SEAL_FIELDS 5

typedef struct Seal
{
    Span key;
    uint8 epoch_id[UUID_BYTES];
    uint64 seq;
    uint8 head[SHA256_BYTES];
} Seal;

/* With hmac NULL, the part that is signed. */
static Datum
seal_to_jsonb(const Seal *seal, const uint8 *hmac)
{
    JsonMember members[SEAL_FIELDS] = {
        {"key", json_string(seal->key)},
        {"epoch_id", json_uuid(seal->epoch_id)},
        {"seq", json_u64(seal->seq)},
        {"head", json_hex(seal->head, SHA256_BYTES)},
        {"hmac", hmac ? json_hex(hmac, SHA256_BYTES) : json_null()},
    };

    return json_object_of(members, hmac ? SEAL_FIELDS : SEAL_FIELDS - 1);
}

static const uint8 *
sign(const Seal *seal, Span secret)
{
    static const Oid arguments[] = {BYTEAOID, BYTEAOID, TEXTOID};
    Oid hmac = extension_function("pgcrypto", "hmac", arguments, lengthof(arguments));

    return sha256_argument(OidFunctionCall3(hmac, span_to_datum(json_utf8_text(seal_to_jsonb(seal, NULL))),
                                            span_to_datum(text_to_utf8(secret)),
                                            CStringGetTextDatum("sha256")),
                           "hmac");
}

static Span
secret_argument(const Call *call)
{
    Span secret = span_of_datum(required_argument(call, 1, "secret"));

    if (secret.len == 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("secret must not be empty"));
    return secret;
}

/* The server would log the failed statement, with the secret in it. */
static void
hide_statement(void *unused pg_attribute_unused())
{
    errhidestmt(true);
    errhidecontext(true);
}

static Datum
with_secret(PGFunction function, FunctionCallInfo fcinfo)
{
    ErrorContextCallback context = {error_context_stack, hide_statement};
    Datum result;

    error_context_stack = &context;
    result = function(fcinfo);
    error_context_stack = context.previous;
    return result;
}

static Datum
seal_chain(FunctionCallInfo fcinfo)
{
    Call call;
    Key key;
    Seal seal;
    Span secret;
    Row last;

    call_begin(&call, "chain_seal", fcinfo);
    seal.key = key_argument(&call, 0);
    secret = secret_argument(&call);
    gate_enter(&key, &call, seal.key, ACCESS_READ);

    if (!chain_find_last(&key, &last))
        chain_raise_missing(&key);
    memcpy(seal.epoch_id, DatumGetUUIDP(row_get(&last, CHAIN_EPOCH))->data, UUID_BYTES);
    seal.seq = row_u64(&last, CHAIN_SEQ);
    memcpy(seal.head, row_sha256(&last, CHAIN_HEAD), SHA256_BYTES);
    call_end(&call);
    return seal_to_jsonb(&seal, sign(&seal, secret));
}

/* True only for exactly what chain_seal would write for these fields. */
static bool
read_seal(Datum jsonb, Seal *seal, uint8 *hmac)
{
    RawValue object = raw_of_jsonb(jsonb);

    seal->key = raw_field_text(object, "key");
    return seal->key.len > 0 && seal->key.len <= MAX_KEY_BYTES &&
           uuid_read(raw_field_text(object, "epoch_id"), seal->epoch_id) &&
           raw_u64(raw_field(object, "seq"), &seal->seq) &&
           hex_read(raw_field_text(object, "head"), seal->head, SHA256_BYTES) &&
           hex_read(raw_field_text(object, "hmac"), hmac, SHA256_BYTES) &&
           json_equal(jsonb, seal_to_jsonb(seal, hmac));
}

static Datum
verify_seal(FunctionCallInfo fcinfo)
{
    Call call;
    Key key;
    Datum document;
    Span secret;
    Seal seal;
    uint8 hmac[SHA256_BYTES];
    const char *fault = NULL;

    call_begin(&call, "chain_verify_seal", fcinfo);
    document = required_argument(&call, 0, "seal");
    secret = secret_argument(&call);

    if (!read_seal(document, &seal, hmac))
    {
        access_require_any_grant(&call);
        fault = "expected the fields key, epoch_id, seq, head and hmac as ckpt.chain_seal writes them";
    }
    else
    {
        gate_enter(&key, &call, seal.key, ACCESS_READ);
        if (CRYPTO_memcmp(hmac, sign(&seal, secret), SHA256_BYTES) != 0)
            fault = "the hmac does not match: the seal was changed, or the secret is another";
    }

    result_begin(fcinfo);
    if (fault)
        RESULT_ADD(NONE, some_text("bad_seal"), some_text(fault));
    else
        chain_report_faults(&key, &(ChainAnchor){seal.head, seal.epoch_id, seal.seq});
    call_end(&call);
    PG_RETURN_VOID();
}

SQL_FUNCTION(ckpt_chain_seal)
{
    return with_secret(seal_chain, fcinfo);
}

SQL_FUNCTION(ckpt_chain_verify_seal)
{
    return with_secret(verify_seal, fcinfo);
}
