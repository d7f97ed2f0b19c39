/* The aggregate fingerprint_agg: a count and a sum of fingerprints, which no order of rows can change. */
#include "postgres.h"

#include "codec/big_endian.h"
#include "value/canonical_datum.h"
#include "value/digest.h"
#include "value/sql_function.h"

#define SUM_WORDS (SHA256_BYTES / 8)

typedef struct Tally
{
    uint64 count;
    uint64 sum[SUM_WORDS]; /* the most significant word first */
} Tally;

/* The count and then the sum, big-endian. This is what is hashed, and what parallel workers send. */
#define TALLY_BYTES (8 + SHA256_BYTES)

static Tally
tally_of(uint64 count, const uint8 sum[SHA256_BYTES])
{
    Tally tally = {count};

    for (size_t i = 0; i < SUM_WORDS; i++)
        tally.sum[i] = big_endian_load(sum + 8 * i, 8);
    return tally;
}

static void
tally_write(const Tally *tally, uint8 bytes[TALLY_BYTES])
{
    bytes = big_endian_store(bytes, tally->count, 8);
    for (int i = 0; i < SUM_WORDS; i++)
        bytes = big_endian_store(bytes, tally->sum[i], 8);
}

/* To subtract is to add the complement, and one. */
static void
tally_add(Tally *tally, Tally other, bool subtract)
{
    bool carry = subtract;

    tally->count += subtract ? -other.count : other.count;
    for (int i = SUM_WORDS - 1; i >= 0; i--)
    {
        uint64 word = subtract ? ~other.sum[i] : other.sum[i];

        carry = __builtin_add_overflow(word, carry, &word);
        carry |= __builtin_add_overflow(tally->sum[i], word, &tally->sum[i]);
    }
}

/* The first argument, which starts as NULL. */
static Tally *
running_tally(FunctionCallInfo fcinfo)
{
    MemoryContext memory;

    if (!PG_ARGISNULL(0))
        return (Tally *) PG_GETARG_POINTER(0);
    if (!AggCheckCallContext(fcinfo, &memory))
        elog(ERROR, "a step of fingerprint_agg was called outside an aggregate");
    return MemoryContextAllocZero(memory, sizeof(Tally));
}

static Datum
tally_value(FunctionCallInfo fcinfo, bool subtract)
{
    Tally *tally = running_tally(fcinfo);
    NullableDatum value = {PG_GETARG_DATUM(1), PG_ARGISNULL(1)};
    FmgrInfo *function = fcinfo->flinfo;
    uint8 digest[SHA256_BYTES];

    /* All groups share it, so that a group costs only its tally. */
    if (function->fn_extra == NULL)
        function->fn_extra = datum_hasher_new(get_fn_expr_argtype(function, 1), function->fn_mcxt);
    datum_fingerprint(function->fn_extra, value, digest);
    tally_add(tally, tally_of(1, digest), subtract);
    PG_RETURN_POINTER(tally);
}

SQL_FUNCTION(ckpt_fingerprint_agg_add)
{
    return tally_value(fcinfo, false);
}

/* For a row that leaves a window's frame. */
SQL_FUNCTION(ckpt_fingerprint_agg_remove)
{
    return tally_value(fcinfo, true);
}

SQL_FUNCTION(ckpt_fingerprint_agg_combine)
{
    Tally *tally = running_tally(fcinfo);

    if (!PG_ARGISNULL(1))
        tally_add(tally, *(Tally *) PG_GETARG_POINTER(1), false);
    PG_RETURN_POINTER(tally);
}

SQL_FUNCTION(ckpt_fingerprint_agg_serialize)
{
    uint8 bytes[TALLY_BYTES];

    tally_write((Tally *) PG_GETARG_POINTER(0), bytes);
    return span_to_datum(span_of(bytes, sizeof bytes));
}

SQL_FUNCTION(ckpt_fingerprint_agg_deserialize)
{
    Span sent = span_of_datum(PG_GETARG_DATUM(0));
    const uint8 *bytes = (const uint8 *) sent.data;
    Tally *tally = palloc(sizeof(Tally));

    if (sent.len != TALLY_BYTES)
        elog(ERROR, "a state of fingerprint_agg has %zu bytes, expected %d", sent.len, TALLY_BYTES);
    *tally = tally_of(big_endian_load(bytes, 8), bytes + 8);
    PG_RETURN_POINTER(tally);
}

SQL_FUNCTION(ckpt_fingerprint_agg_final)
{
    uint8 bytes[TALLY_BYTES] = {0};
    uint8 digest[SHA256_BYTES];

    if (!PG_ARGISNULL(0))
        tally_write((Tally *) PG_GETARG_POINTER(0), bytes);
    digest_of(span_of(bytes, sizeof bytes), digest);
    return span_to_datum(span_of(digest, sizeof digest));
}
