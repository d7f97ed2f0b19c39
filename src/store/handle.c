/* Making the handle that an index holds for a name. */
#include "postgres.h"

#include "codec/hex.h"
#include "store/handle.h"
#include "value/digest.h"

/* In UTF-8. No other encoding takes more than twice as many, and that still fits beside the longest key. */
#define MAX_SHORT_BYTES 320

Datum
handle_of(Span name)
{
    Span utf8 = text_to_utf8(name);
    uint8 hash[SHA256_BYTES];
    char handle[1 + SHA256_CHARS] = "\t";

    if (utf8.len <= MAX_SHORT_BYTES)
        return span_to_datum(name);
    digest_of(utf8, hash);
    hex_write(hash, sizeof hash, handle + 1);
    return span_to_datum(span_of(handle, sizeof handle));
}
