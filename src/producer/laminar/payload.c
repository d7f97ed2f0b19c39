/* Checking and decoding the payloads of a batch's entries. */
#include "postgres.h"

#include "miscadmin.h"

#include "codec/base64.h"
#include "codec/sha256.h"
#include "producer/laminar/payload.h"
#include "value/text.h"

#define CHUNK_BYTES SHA256_MAX_ROOM

#define BLANKS "[ \\\\t\\\\r\\\\n]*"
#define SYMBOL "[A-Za-z0-9+/]" BLANKS

/*
 * In the exported schema, a long text is checked only for its alphabet: the exact pattern would exhaust a
 * backtracking regex engine.
 */
const DocType payload_type = {
    DOC_STRING,
    .schema =
        "\"anyOf\": [{\"minLength\": 65537, \"not\": {\"pattern\": \"[^A-Za-z0-9+/= \\\\t\\\\r\\\\n]\"}}, "
        "{\"maxLength\": 65536, \"pattern\": \"^" BLANKS "((" SYMBOL "){4})*((" SYMBOL "){2}(=" BLANKS
        "){2}|(" SYMBOL "){3}=" BLANKS ")?$\"}]"};

typedef struct Decoded
{
    size_t size;
    bool malformed;
    bytea *kept;
} Decoded;

/* What it hashes and keeps is right only if the size turns out as promised. */
static Decoded
decode(Span text, size_t promised, PayloadPass pass)
{
    uint8 scratch[CHUNK_BYTES];
    Base64Reader reader = base64_reader(text);
    Decoded decoded = {0};

    /* The catalog refuses such a batch, so it needs neither the bytes nor their hash. */
    if (pass.keep && (promised > MAX_PAYLOAD_BYTES || pass.total_bytes + promised > MAX_BATCH_BYTES))
        pass.hash = pass.keep = false;
    if (pass.keep)
    {
        decoded.kept = palloc(VARHDRSZ + promised);
        SET_VARSIZE(decoded.kept, VARHDRSZ + promised);
    }
    if (pass.hash)
    {
        sha256_mark();
        frame_length(sha256_room(FRAME_LENGTH_BYTES), promised);
        sha256_add_written(FRAME_LENGTH_BYTES);
    }
    while (reader.next < reader.end)
    {
        uint8 *chunk = pass.hash ? sha256_room(CHUNK_BYTES) : scratch;
        size_t len = base64_read(&reader, chunk, CHUNK_BYTES);

        CHECK_FOR_INTERRUPTS();
        if (pass.hash)
            sha256_add_written(len);
        if (pass.keep && decoded.size + len <= promised)
            memcpy(VARDATA(decoded.kept) + decoded.size, chunk, len);
        decoded.size += len;
    }
    if (pass.hash && decoded.size != promised)
        sha256_rewind();
    decoded.malformed = reader.malformed;
    return decoded;
}

/* A frame starts with its length. Guessing it saves a pass over the text, and a wrong guess costs one. */
static Decoded
decode_with_guess(Span text, PayloadPass pass)
{
    size_t guess = pass.hash || pass.keep ? base64_guess_size(text) : 0;
    Decoded decoded = decode(text, guess, pass);

    if (decoded.size == guess || decoded.malformed || !(pass.hash || pass.keep))
        return decoded;
    if (decoded.kept)
        pfree(decoded.kept);
    return decode(text, decoded.size, pass);
}

bytea *
payload_read(DocReading *reading, const DocPath *path, const char *below, DocValue *field, PayloadPass *pass)
{
    Decoded decoded;

    if (pass->hash)
    {
        *sha256_room(1) = field->sound;
        sha256_add_written(1);
    }
    if (!field->sound)
        return NULL;
    decoded = decode_with_guess(doc_text(field), reading->invalid ? (PayloadPass){0} : *pass);
    if (decoded.malformed)
    {
        field->sound = false;
        doc_report_structure(reading, path, below, "bad_value",
                             "expected padded base64 in the standard alphabet, found %s",
                             describe_value(field->raw));
        return NULL;
    }
    if (decoded.size > MAX_PAYLOAD_BYTES)
        doc_report_content(reading, path, below, "payload_too_large",
                           "expected at most %zu bytes once decoded, found %zu", MAX_PAYLOAD_BYTES,
                           decoded.size);
    pass->total_bytes += decoded.size;
    return decoded.kept;
}
