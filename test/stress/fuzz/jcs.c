/* RFC 8785's pieces: escapes can be undone, keys sort as iconv's UTF-16 does, and numbers keep their value.
 */
#include "target.h"

#include <iconv.h>
#include <math.h>
#include <regex.h>
#include <stdio.h>

#include "codec/jcs.h"
#include "codec/utf8.h"

#define FRACTION "(\\.[0-9]*[1-9])?"
#define NUMBER                                                                                               \
    "^(0|-?(0\\.0{0,5}[1-9]([0-9]*[1-9])?|[1-9][0-9]{0,20}" FRACTION "|[1-9]" FRACTION "e[-+][1-9][0-9]*))$"

static void
check_escapes(Span text)
{
    char *escaped = malloc(text.len * JCS_ESCAPE_GROWTH);
    const char *end = jcs_escape(escaped, text);
    const char *at = escaped;

    for (size_t i = 0; i < text.len; i++)
    {
        uint8_t c = (uint8_t) text.data[i];
        int place = place_in("\b\t\n\f\r\"\\", c);
        char expected[8];
        int len = place >= 0 ? sprintf(expected, "\\%c", "btnfr\"\\"[place])
                             : sprintf(expected, c < ' ' ? "\\u%04x" : "%c", c);

        assert(len <= end - at && memcmp(at, expected, len) == 0);
        at += len;
    }
    assert(at == end);
    free(escaped);
}

static Span
to_utf16(Span utf8)
{
    static iconv_t converter;
    size_t room = 2 * utf8.len;
    char *start = malloc(room + 1);
    char *out = start;

    converter = converter ? converter : iconv_open("UTF-16BE", "UTF-8");
    assert(iconv(converter, (char **) &utf8.data, &utf8.len, &out, &room) == 0);
    return span_of(start, out - start);
}

/* The two keys are what is well-formed before and after the first byte that is not. */
static void
check_order(Span text)
{
    Span a = span_of(text.data, utf8_valid_length(text));
    size_t skipped = a.len + (a.len < text.len);
    Span b =
        span_of(text.data + skipped, utf8_valid_length(span_of(text.data + skipped, text.len - skipped)));
    Span a16 = to_utf16(a), b16 = to_utf16(b);
    int got = jcs_key_order(a, b), expected = span_compare(a16, b16);

    assert((got < 0) == (expected < 0) && (got > 0) == (expected > 0));
    free((void *) a16.data);
    free((void *) b16.data);
}

static void
check_notation(const char *written, long double value)
{
    static regex_t notation;

    if (notation.re_nsub == 0)
        assert(regcomp(&notation, NUMBER, REG_EXTENDED) == 0);
    assert(regexec(&notation, written, 0, NULL, 0) == 0);
    assert(strtold(written, NULL) == value);
}

/* The first byte is the place of the point, and the others become digits. */
static void
check_number(const uint8_t *data, size_t size)
{
    int point = data[0] - 128;
    size_t count = size - 1;
    char *plain = malloc(count + 16);
    char *written = malloc(count + JCS_NUMBER_GROWTH + 1);
    char *digits = stpcpy(plain, size % 2 ? "-0." : "0.");

    for (size_t i = 0; i < count; i++)
        digits[i] = (char) ('0' + data[i + 1] % 16 % 10);
    sprintf(digits + count, "e%d", point);
    *jcs_number(written, size % 2, span_of(digits, count), point) = '\0';
    check_notation(written, strtold(plain, NULL));
    free(written);
    free(plain);
}

static void
check_float(const uint8_t *data)
{
    double number;
    char printed[32];
    char written[sizeof printed + JCS_NUMBER_GROWTH];
    long double value;

    memcpy(&number, data, sizeof number);
    if (!isfinite(number))
        return;
    sprintf(printed, "%.*g", 1 + data[0] % 17, number);
    value = strtold(printed, NULL);
    *jcs_printed_float(written, printed) = '\0';
    check_notation(written, value);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    check_escapes(span_of(data, size));
    check_order(span_of(data, size));
    check_number(data, size);
    if (size >= sizeof(double))
        check_float(data);
    return 0;
}
