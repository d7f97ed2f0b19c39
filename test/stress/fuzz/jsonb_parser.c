/*
 * The jsonb parser: its vector and portable paths agree, whatever they parsed before, and what they write
 * reads back as text that gives the same bytes. test/stress/differential/json_input.py compares it with the
 * cast.
 */
#include "target.h"

#include <stdio.h>

#include "codec/jcs.h"
#include "codec/jsonb_parser.h"

static void *
resize(void *owner, void *old, size_t size)
{
    return realloc(old, size);
}

static void
breathe(void)
{
}

static JsonbParser
new_parser(bool is_portable)
{
    return (JsonbParser){resize, NULL, breathe, NULL, INT32_MAX / 2, is_portable};
}

static void
free_parser(JsonbParser *parser)
{
    for (ParserBuffer *buffer = &parser->text; buffer <= &parser->out; buffer++)
        free(buffer->data);
}

static void
print_number(FILE *out, const uint16_t *words, size_t count)
{
    bool is_short = words[0] & 0x8000;
    int scale = is_short ? words[0] >> 7 & 63 : words[0] & 0x3FFF;
    int weight = is_short ? (words[0] & 63) - (words[0] & 64) : (int16_t) words[1];
    const uint16_t *digits = words + (is_short ? 1 : 2);
    int digit_count = (int) (words + count - digits);
    char text[8];

    assert(digit_count == 0 || (digits[0] != 0 && digits[digit_count - 1] != 0));
    fprintf(out, "%s%d", words[0] & (is_short ? 0x2000 : 0x4000) ? "-" : "",
            weight >= 0 && digit_count > 0 ? digits[0] : 0);
    for (int i = 1; i <= weight; i++)
        fprintf(out, "%04d", i < digit_count ? digits[i] : 0);
    for (int i = weight + 1; scale > 0; i++, scale -= 4)
    {
        sprintf(text, "%04d", i >= 0 && i < digit_count ? digits[i] : 0);
        fprintf(out, "%s%.*s", i == weight + 1 ? "." : "", scale, text);
    }
}

static void
print_string(FILE *out, Span text)
{
    char *escaped = malloc(text.len * JCS_ESCAPE_GROWTH + 1);

    fprintf(out, "\"%.*s\"", (int) (jcs_escape(escaped, text) - escaped), escaped);
    free(escaped);
}

static Span
child_bytes(const uint32_t *entries, size_t count, size_t number)
{
    size_t start = 0;
    size_t end = 0;

    for (size_t i = 0; i <= number; i++)
    {
        start = end;
        end = (entries[i] & 0x0FFFFFFF) + (entries[i] >> 31 ? 0 : start);
    }
    return span_of((const char *) (entries + count) + start, end - start);
}

static void print_container(FILE *out, const uint32_t *header);

static void
print_child(FILE *out, const uint32_t *entries, size_t count, size_t number)
{
    static const char *const words[] = {[2] = "false", "true", "null"};
    Span bytes = child_bytes(entries, count, number);
    const char *aligned = bytes.data + -(uintptr_t) bytes.data % 4;
    uint32_t type = entries[number] >> 28 & 7;

    if (type == 0)
        print_string(out, bytes);
    else if (type == 1)
        print_number(out, (const uint16_t *) aligned + 2,
                     (size_t) (bytes.data + bytes.len - aligned) / 2 - 2);
    else if (type == 5)
        print_container(out, (const uint32_t *) aligned);
    else
        fputs(words[type], out);
}

static void
print_container(FILE *out, const uint32_t *header)
{
    size_t count = *header & 0x0FFFFFFF;
    bool is_object = *header & 0x20000000;
    bool is_scalar = *header & 0x10000000;

    fputs(is_scalar ? "" : is_object ? "{" : "[", out);
    for (size_t i = 0; i < count; i++)
    {
        fputs(i > 0 ? "," : "", out);
        print_child(out, header + 1, count << is_object, i);
        if (is_object)
        {
            Span key = child_bytes(header + 1, 2 * count, i);
            Span before = child_bytes(header + 1, 2 * count, i - (i > 0));

            assert(i == 0 || before.len < key.len ||
                   (before.len == key.len && span_compare(before, key) < 0));
            fputs(":", out);
            print_child(out, header + 1, 2 * count, count + i);
        }
    }
    fputs(is_scalar ? "" : is_object ? "}" : "]", out);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static JsonbParser used;
    JsonbParser fresh = new_parser(false); /* its buffers have just the size that this text needs */
    Span jsonb = jsonb_parse(&fresh, span_of(data, size));

    used = used.resize != NULL ? used : new_parser(true);
    assert(span_equal_or_absent(jsonb, jsonb_parse(&used, span_of(data, size))));
    assert(fresh.fault == used.fault && (jsonb.data == NULL) == (fresh.fault != PARSE_OK));
    if (jsonb.data == NULL)
        assert(fresh.fault_at == used.fault_at && fresh.fault_at <= size);
    else
    {
        char *text;
        size_t len;
        FILE *out = open_memstream(&text, &len);

        print_container(out, (const uint32_t *) jsonb.data + 1);
        fclose(out);
        assert(span_equal_or_absent(jsonb, jsonb_parse(&used, span_of(text, len))));
        free(text);
    }
    free_parser(&fresh);
    return 0;
}
