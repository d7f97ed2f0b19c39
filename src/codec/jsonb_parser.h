/* JSON text straight to stored jsonb: the same bytes as PostgreSQL's cast gives, without its tree of values.
 */
#ifndef CKPT_CODEC_JSONB_PARSER_H
#define CKPT_CODEC_JSONB_PARSER_H

#include "codec/span.h"

/* The parser gives no verdict on a text that nests deeper: there the cast's limit depends on its stack. */
#define PARSER_MAX_DEPTH 256

/* What the cast can hold in one allocation. A larger value could be stored, but no dump of it restored. */
#define PARSER_MAX_ITEMS (1U << 24)
#define PARSER_MAX_PAIRS (1U << 23)
#define PARSER_MAX_BYTES 0x0FFFFFFFU

#define PARSER_KNOWN_ORDERS 64
#define PARSER_ORDER_KEYS 64

typedef enum ParseFault
{
    PARSE_OK,
    PARSE_NO_VALUE,
    PARSE_NO_KEY,
    PARSE_NO_COLON,
    PARSE_NO_COMMA,
    PARSE_NO_END,
    PARSE_NO_DIGIT,
    PARSE_OPEN_STRING,
    PARSE_BAD_ESCAPE,
    PARSE_LONE_SURROGATE,
    PARSE_ZERO_CHARACTER,
    PARSE_UNTRANSLATABLE,
    PARSE_NUMBER_RANGE,
    PARSE_TOO_LARGE,
    PARSE_TOO_DEEP
} ParseFault;

typedef struct ParserBuffer
{
    char *data;
    size_t size;
} ParserBuffer;

/* How the keys of an earlier object sorted. */
typedef struct KnownOrder
{
    uint32_t count;
    uint8_t places[PARSER_ORDER_KEYS];
} KnownOrder;

/* The caller fills in the first part and zeroes the rest. Each callback may leave by longjmp. */
typedef struct JsonbParser
{
    void *(*resize)(void *owner, void *old, size_t size); /* as realloc, but never NULL */
    void *owner;
    void (*breathe)(void); /* called now and then in a long text */

    /* Writes at most 6 bytes for an escaped character past ASCII, and says how many, or 0. NULL for UTF-8. */
    size_t (*encode)(uint32_t code, char *out);
    int64_t max_exponent;
    bool is_portable; /* uses no vector instructions */

    ParseFault fault;
    size_t fault_at;

    /* These grow with the largest text, and are kept for the next. */
    ParserBuffer text, numbers, open, closed, ranks, places, out;
    size_t number_bytes, open_count, closed_count;
    uint32_t steps;
    KnownOrder orders[PARSER_KNOWN_ORDERS];
} JsonbParser;

/*
 * The text is shorter than 1 GB, and valid in an encoding whose bytes below 128 are always ASCII. The result
 * is a whole varlena, and lasts until the next call. Its data is NULL after a fault.
 */
Span jsonb_parse(JsonbParser *parser, Span text);

#endif
