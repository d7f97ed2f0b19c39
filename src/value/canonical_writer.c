/* The buffer that canonical JSON is written through, into a text or a hash. */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "codec/jcs.h"
#include "value/canonical_writer.h"
#include "value/digest.h"
#include "value/raw_number.h"
#include "value/text.h"

/* A hashing writer's buffer grows to about this size, and beyond it only for one long number. */
#define HASHED_BYTES 4096

/* A string is escaped in pieces, so that the room for the worst case stays small. */
#define PIECE_BYTES ((size_t) 512)

void
canonical_begin_text(CanonicalWriter *writer)
{
    *writer = (CanonicalWriter){.converts = GetDatabaseEncoding() != PG_UTF8};
    initStringInfo(&writer->text);
}

void
canonical_begin_hash(CanonicalWriter *writer)
{
    canonical_begin_text(writer);
    writer->hashes = true;
}

static void
check_long_hash(const CanonicalWriter *writer, int status)
{
    if (status < 0)
        ereport(ERROR, errcode(ERRCODE_EXTERNAL_ROUTINE_EXCEPTION),
                errmsg("could not compute SHA-256: %s", pg_cryptohash_error(writer->long_hash)));
}

/*
 * A long text gets a hash of its own, and not the process's shared one: a user's cast to json can run in the
 * middle of a row, and may take a fingerprint itself.
 */
static void
hash_buffer(CanonicalWriter *writer)
{
    if (writer->long_hash == NULL)
    {
        writer->long_hash = pg_cryptohash_create(PG_SHA256);
        check_long_hash(writer, pg_cryptohash_init(writer->long_hash));
    }
    check_long_hash(writer,
                    pg_cryptohash_update(writer->long_hash, (uint8 *) writer->text.data, writer->text.len));
    writer->text.len = 0;
}

void
canonical_make_room(CanonicalWriter *writer, size_t len)
{
    if (writer->hashes && writer->text.len >= HASHED_BYTES)
        hash_buffer(writer);
    enlargeStringInfo(&writer->text, (int) len);
}

void
canonical_end_hash(CanonicalWriter *writer, uint8 digest[SHA256_BYTES])
{
    if (writer->long_hash == NULL)
    {
        sha256_begin();
        sha256_add(writer->text.data, writer->text.len);
        digest_end(digest);
        writer->text.len = 0;
        return;
    }
    hash_buffer(writer);
    check_long_hash(writer, pg_cryptohash_final(writer->long_hash, digest, SHA256_BYTES));
    pg_cryptohash_free(writer->long_hash);
    writer->long_hash = NULL;
}

void
canonical_utf8_string(CanonicalWriter *writer, Span utf8)
{
    char *out;

    canonical_char(writer, '"');
    for (; utf8.len > PIECE_BYTES; utf8 = span_of(utf8.data + PIECE_BYTES, utf8.len - PIECE_BYTES))
    {
        CHECK_FOR_INTERRUPTS();
        out = canonical_room(writer, PIECE_BYTES * JCS_ESCAPE_GROWTH);
        canonical_advance(writer, jcs_escape(out, span_of(utf8.data, PIECE_BYTES)));
    }
    out = jcs_escape(canonical_room(writer, utf8.len * JCS_ESCAPE_GROWTH + 1), utf8);
    *out++ = '"';
    canonical_advance(writer, out);
}

void
canonical_string(CanonicalWriter *writer, Span text)
{
    Span utf8 = writer->converts ? text_to_utf8(text) : text;

    canonical_utf8_string(writer, utf8);
    if (utf8.data != text.data)
        pfree(unconstify(char *, utf8.data));
}

void
canonical_number(CanonicalWriter *writer, RawValue number)
{
    char few[64];
    size_t most = RAW_DIGITS_PER_BYTE * (size_t) number.len;
    char *room = most <= sizeof few ? few : palloc(most);
    RawDigits read = raw_number_digits(number, room);
    char *out = canonical_room(writer, read.digits.len + JCS_NUMBER_GROWTH);

    canonical_advance(writer, jcs_number(out, read.negative, read.digits, read.point));
    if (room != few)
        pfree(room);
}
