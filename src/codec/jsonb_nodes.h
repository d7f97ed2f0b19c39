/*
 * What the parser's files share. jsonb puts the sizes of a container's children before them, and keys in
 * order, so it takes two passes. The first reads the text into nodes, and the second writes those out.
 */
#ifndef CKPT_CODEC_JSONB_NODES_H
#define CKPT_CODEC_JSONB_NODES_H

#include "codec/jsonb_parser.h"

#define PARSER_INLINE static inline __attribute__((always_inline))
#define RARELY(condition) __builtin_expect((condition) != 0, 0)

/* Every buffer has this much room after its contents, so that vectors can be read and written past an end. */
#define PARSER_SLACK 32

/* As in jsonb's own entries. */
#define NODE_STRING 0x00000000U
#define NODE_NUMBER 0x10000000U
#define NODE_FALSE 0x20000000U
#define NODE_TRUE 0x30000000U
#define NODE_NULL 0x40000000U
#define NODE_CONTAINER 0x50000000U
#define NODE_TYPE 0x70000000U
#define NODE_SIZE 0x0FFFFFFFU

#define NODE_IS_OBJECT 0x80000000U

/*
 * A string's bytes are in the buffer "text", and a number's in "numbers". A container's children are in
 * "closed", all keys before all values, and its size is their count.
 */
typedef struct ParsedNode
{
    uint32_t at;
    uint32_t entry;
} ParsedNode;

void parser_grow(JsonbParser *parser, ParserBuffer *buffer, size_t size);

PARSER_INLINE void *
parser_reserve(JsonbParser *parser, ParserBuffer *buffer, size_t size)
{
    if (RARELY(size + PARSER_SLACK > buffer->size))
        parser_grow(parser, buffer, size + PARSER_SLACK);
    return buffer->data;
}

PARSER_INLINE void
parser_step(JsonbParser *parser)
{
    if (RARELY(++parser->steps % 4096 == 0))
        parser->breathe();
}

/* Returns NULL, as every reader does after a fault. Otherwise they return the end of what they read. */
static inline __attribute__((cold)) char *
parser_fail(JsonbParser *parser, ParseFault fault, const char *at)
{
    parser->fault = fault;
    parser->fault_at = (size_t) (at - parser->text.data);
    return NULL;
}

PARSER_INLINE void
store_varlena_size(char *varlena, size_t size)
{
    uint32_t header = (uint32_t) size << (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 2 : 0);

    memcpy(varlena, &header, sizeof header);
}

char *parser_read_number(JsonbParser *parser, char *at, ParsedNode *node);

/* Closes an object whose keys and values alternate in pairs. Of equal keys the last one stays. */
ParsedNode parser_close_object(JsonbParser *parser, const ParsedNode *pairs, uint32_t count);

Span parser_write(JsonbParser *parser, ParsedNode root, size_t text_bytes);

#endif
