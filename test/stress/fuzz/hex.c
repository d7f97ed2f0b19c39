/* Hex and UUIDs are read exactly where they match a template, and written back in lowercase. */
#include "target.h"

#include <ctype.h>

#include "codec/hex.h"

#define HYPHENATED "########-####-####-####-############"
#define PLAIN "################################"

/* Whether the text is the template with a digit for each #. Leaves the digits, in lowercase. */
static bool
matches(Span text, const char *template, char *digits)
{
    if (text.len != strlen(template))
        return false;
    for (size_t i = 0; i < text.len; i++)
    {
        if (template[i] == '#' ? !isxdigit((uint8_t) text.data[i]) : template[i] != text.data[i])
            return false;
        if (template[i] == '#')
            *digits++ = (char) tolower((uint8_t) text.data[i]);
    }
    return true;
}

static void
check_uuid(Span text)
{
    char digits[2 * UUID_BYTES];
    char written[UUID_CHARS];
    char written_digits[2 * UUID_BYTES];
    uint8_t bytes[UUID_BYTES];
    bool valid = matches(text, PLAIN, digits) || matches(text, HYPHENATED, digits) ||
                 matches(text, "{" HYPHENATED "}", digits) || matches(text, "urn:uuid:" HYPHENATED, digits);

    assert(uuid_read(text, bytes) == valid);
    if (!valid)
        return;
    uuid_write(bytes, written);
    assert(matches(span_of(written, UUID_CHARS), HYPHENATED, written_digits));
    assert(memcmp(written_digits, digits, sizeof digits) == 0);
}

static void
check_hex(Span text)
{
    uint8_t *bytes = malloc(text.len);
    char *written = malloc(2 * text.len);
    bool valid = text.len % 2 == 0;

    for (size_t i = 0; i < text.len; i++)
        valid = valid && isxdigit((uint8_t) text.data[i]);
    assert(hex_read(text, bytes, text.len / 2) == valid);
    if (valid)
    {
        hex_write(bytes, text.len / 2, written);
        for (size_t i = 0; i < text.len; i++)
            assert(written[i] == tolower((uint8_t) text.data[i]));
    }

    hex_write((const uint8_t *) text.data, text.len, written);
    assert(hex_read(span_of(written, 2 * text.len), bytes, text.len) &&
           memcmp(bytes, text.data, text.len) == 0);
    free(written);
    free(bytes);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_uuid(span_of(data, size));
    if (size > 0)
        check_hex(span_of(data, size));
    return 0;
}
