/* The parser's first pass: JSON's grammar and its strings. */
#include "codec/ascii.h"
#include "codec/chars.h"
#include "codec/jsonb_nodes.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#define BITS_PER_LANE 1
#define LANE_BITS(lanes) ((uint64_t) _mm_movemask_epi8((__m128i) (lanes)))
#elif defined(__ARM_NEON) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#include <arm_neon.h>
#define BITS_PER_LANE 4
#define LANE_BITS(lanes) vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16((uint16x8_t) (lanes), 4)), 0)
#endif

void
parser_grow(JsonbParser *parser, ParserBuffer *buffer, size_t size)
{
    size_t doubled = buffer->size == 0 ? 1024 : 2 * buffer->size;

    size = size > doubled ? size : doubled;
    buffer->data = parser->resize(parser->owner, buffer->data, size);
    buffer->size = size;
}

PARSER_INLINE char *
skip_space(char *at)
{
    while (RARELY((uint8_t) *at <= ' ') && (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r'))
        at++;
    return at;
}

/* The next quote, backslash or control character. The zeros after the text are such. */
PARSER_INLINE char *
skip_plain(const JsonbParser *parser, char *at)
{
#ifdef LANE_BITS
    if (!RARELY(parser->is_portable))
        for (;; at += sizeof(Lanes))
        {
            Lanes c = lanes_load(at);
            uint64_t found = LANE_BITS((c == '"') | (c == '\\') | (c < ' '));

            if (found != 0)
                return at + __builtin_ctzll(found) / BITS_PER_LANE;
        }
#else
    (void) parser;
#endif
    while (*at != '"' && *at != '\\' && (uint8_t) *at >= ' ')
        at++;
    return at;
}

/* The code of the \uXXXX that starts here, or -1. */
static int32_t
escaped_code(const char *at)
{
    int32_t code = 0;

    if (at[0] != '\\' || at[1] != 'u')
        return -1;
    for (int i = 2; i < 6; i++)
    {
        if (!is_hex_digit(at[i]))
            return -1;
        code = code << 4 | hex_digit_value(at[i]);
    }
    return code;
}

static size_t
encode_utf8(uint32_t code, char *out)
{
    size_t width = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;

    for (size_t i = width - 1; i > 0; i--, code >>= 6)
        out[i] = (char) (0x80 | (code & 0x3F));
    out[0] = (char) (0xF00 >> width | code);
    return width;
}

static char *
read_unicode_escape(JsonbParser *parser, char *start, char **out)
{
    int32_t code = escaped_code(start);
    char *end = start + 6;
    size_t width = 1;

    if (code <= 0)
        return parser_fail(parser, code == 0 ? PARSE_ZERO_CHARACTER : PARSE_BAD_ESCAPE, start);
    if (code >= 0xD800 && code <= 0xDFFF)
    {
        int32_t low = escaped_code(end);

        if (code >= 0xDC00 || low < 0xDC00 || low > 0xDFFF)
            return parser_fail(parser, PARSE_LONE_SURROGATE, start);
        code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
        end += 6;
    }
    if (code < 0x80)
        **out = (char) code;
    else
        width = parser->encode ? parser->encode((uint32_t) code, *out) : encode_utf8((uint32_t) code, *out);
    *out += width;
    return width > 0 ? end : parser_fail(parser, PARSE_UNTRANSLATABLE, start);
}

/* Goes on from a string's first special character. An escape is longer than what it stands for, so the
 * string is rewritten in place. */
static __attribute__((noinline)) char *
read_escapes(JsonbParser *parser, char *at, char **string_end)
{
    static const char meanings[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                       ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    char *out = at;

    while (*at == '\\')
    {
        char meaning = meanings[(uint8_t) at[1]];

        parser_step(parser);
        if (meaning != 0)
        {
            *out++ = meaning;
            at += 2;
        }
        else if ((at = read_unicode_escape(parser, at, &out)) == NULL)
            return NULL;
        if (*at != '\\')
        {
            size_t plain = (size_t) (skip_plain(parser, at) - at);

            memmove(out, at, plain);
            out += plain;
            at += plain;
        }
    }
    *string_end = out;
    return *at == '"' ? at : parser_fail(parser, PARSE_OPEN_STRING, at);
}

PARSER_INLINE char *
read_string(JsonbParser *parser, char *quote, ParsedNode *node)
{
    char *start = quote + 1;
    char *at = skip_plain(parser, start);
    size_t len = (size_t) (at - start);

    if (RARELY(*at != '"'))
    {
        char *end;

        if ((at = read_escapes(parser, at, &end)) == NULL)
            return NULL;
        len = (size_t) (end - start);
    }
    if (RARELY(len > PARSER_MAX_BYTES))
        return parser_fail(parser, PARSE_TOO_LARGE, quote);
    *node = (ParsedNode){(uint32_t) (start - parser->text.data), NODE_STRING | (uint32_t) len};
    return at + 1;
}

PARSER_INLINE char *
read_word(JsonbParser *parser, char *at, const char *word, uint32_t type, ParsedNode *node)
{
    *node = (ParsedNode){0, type};
    return memcmp(at, word, strlen(word)) == 0 ? at + strlen(word) : parser_fail(parser, PARSE_NO_VALUE, at);
}

static char *read_array(JsonbParser *parser, char *at, ParsedNode *node, int depth);
static char *read_object(JsonbParser *parser, char *at, ParsedNode *node, int depth);

PARSER_INLINE char *
read_value(JsonbParser *parser, char *at, ParsedNode *node, int depth)
{
    if (*at == '"')
        return read_string(parser, at, node);
    if ((uint8_t) *at <= '9')
        return parser_read_number(parser, at, node);
    if (*at == '{' || *at == '[')
    {
        if (RARELY(depth == PARSER_MAX_DEPTH))
            return parser_fail(parser, PARSE_TOO_DEEP, at);
        return *at == '{' ? read_object(parser, at, node, depth + 1)
                          : read_array(parser, at, node, depth + 1);
    }
    if (*at == 't')
        return read_word(parser, at, "true", NODE_TRUE, node);
    if (*at == 'f')
        return read_word(parser, at, "false", NODE_FALSE, node);
    return read_word(parser, at, "null", NODE_NULL, node);
}

/* The children of the containers that are still open form a stack. */
PARSER_INLINE ParsedNode *
push_children(JsonbParser *parser, size_t count)
{
    size_t first = parser->open_count;

    parser_step(parser);
    parser->open_count += count;
    return (ParsedNode *) parser_reserve(parser, &parser->open, (first + count) * sizeof(ParsedNode)) + first;
}

static ParsedNode
close_array(JsonbParser *parser, const ParsedNode *items, uint32_t count)
{
    size_t first = parser->closed_count;
    ParsedNode *closed = parser_reserve(parser, &parser->closed, (first + count) * sizeof *items);

    for (uint32_t i = 0; i < count; i++)
        closed[first + i] = items[i];
    parser->closed_count += count;
    return (ParsedNode){(uint32_t) first, NODE_CONTAINER | count};
}

static char *
read_array(JsonbParser *parser, char *at, ParsedNode *node, int depth)
{
    size_t first = parser->open_count;
    uint32_t count = 0;

    at = skip_space(at + 1);
    for (bool has_more = *at != ']'; has_more;)
    {
        ParsedNode item;

        if ((at = read_value(parser, at, &item, depth)) == NULL)
            return NULL;
        if (RARELY(++count > PARSER_MAX_ITEMS))
            return parser_fail(parser, PARSE_TOO_LARGE, at);
        *push_children(parser, 1) = item;
        at = skip_space(at);
        if ((has_more = *at == ','))
            at = skip_space(at + 1);
    }
    if (*at != ']')
        return parser_fail(parser, PARSE_NO_COMMA, at);
    parser->open_count = first;
    *node = close_array(parser, (ParsedNode *) parser->open.data + first, count);
    return at + 1;
}

static char *
read_object(JsonbParser *parser, char *at, ParsedNode *node, int depth)
{
    size_t first = parser->open_count;
    uint32_t count = 0;

    at = skip_space(at + 1);
    for (bool has_more = *at != '}'; has_more;)
    {
        ParsedNode key, value;
        ParsedNode *pair;

        if (*at != '"')
            return parser_fail(parser, PARSE_NO_KEY, at);
        if ((at = read_string(parser, at, &key)) == NULL)
            return NULL;
        if (*(at = skip_space(at)) != ':')
            return parser_fail(parser, PARSE_NO_COLON, at);
        if ((at = read_value(parser, skip_space(at + 1), &value, depth)) == NULL)
            return NULL;
        if (RARELY(++count > PARSER_MAX_PAIRS))
            return parser_fail(parser, PARSE_TOO_LARGE, at);
        pair = push_children(parser, 2);
        pair[0] = key;
        pair[1] = value;
        at = skip_space(at);
        if ((has_more = *at == ','))
            at = skip_space(at + 1);
    }
    if (*at != '}')
        return parser_fail(parser, PARSE_NO_COMMA, at);
    parser->open_count = first;
    *node = parser_close_object(parser, (ParsedNode *) parser->open.data + first, count);
    return at + 1;
}

Span
jsonb_parse(JsonbParser *parser, Span text)
{
    char *start = parser_reserve(parser, &parser->text, text.len);
    ParsedNode root;
    char *at;

    /* No token has a zero byte, so the zeros end every loop, and nothing has to test for the text's end. */
    memcpy(start, text.data, text.len);
    memset(start + text.len, 0, PARSER_SLACK);
    parser_reserve(parser, &parser->open, 0);
    parser->fault = PARSE_OK;
    parser->number_bytes = parser->open_count = parser->closed_count = 0;

    at = read_value(parser, skip_space(start), &root, 0);
    if (at != NULL && (at = skip_space(at)) != start + text.len)
        at = parser_fail(parser, PARSE_NO_END, at);
    return at != NULL ? parser_write(parser, root, text.len) : span_of(NULL, 0);
}
