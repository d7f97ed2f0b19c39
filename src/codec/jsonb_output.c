/* The parser's second pass: its nodes in jsonb's stored layout, which pg_upgrade keeps from changing. */
#include "codec/jsonb_nodes.h"

#define HEADER_SCALAR 0x10000000U
#define HEADER_OBJECT 0x20000000U
#define HEADER_ARRAY 0x40000000U

/* Every 32nd entry holds where its value ends, and the others its length. */
#define ENTRY_IS_OFFSET 0x80000000U
#define OFFSET_STRIDE 32

#define WORD sizeof(uint32_t)

/* May write up to 16 bytes too many. */
PARSER_INLINE char *
append(char *out, const char *data, size_t len)
{
    memcpy(out, data, 16);
    if (len > 128)
        memcpy(out, data, len);
    else
        for (size_t at = 16; at < len; at += 16)
            memcpy(out + at, data + at, 16);
    return out + len;
}

/* Numbers and containers are aligned, and the padding counts as theirs. */
PARSER_INLINE char *
align(char *out)
{
    memset(out, 0, WORD);
    return out + -(uintptr_t) out % WORD;
}

PARSER_INLINE uint32_t
header_of(ParsedNode container)
{
    uint32_t count = container.entry & NODE_SIZE;

    return container.entry & NODE_IS_OBJECT ? HEADER_OBJECT | count / 2 : HEADER_ARRAY | count;
}

/* Returns NULL if the container would pass the limit. */
static char *
write_container(JsonbParser *parser, char *out, const char *limit, const ParsedNode *children, size_t count,
                uint32_t header)
{
    const char *text = parser->text.data;
    const char *numbers = parser->numbers.data;
    uint32_t *entries = (uint32_t *) out + 1;
    const char *base;

    if (RARELY((ptrdiff_t) ((count + 1) * WORD) > limit - out))
        return NULL;
    entries[-1] = header;
    base = out = (char *) (entries + count);
    for (size_t i = 0; i < count; i++)
    {
        ParsedNode child = children[i];
        uint32_t type = child.entry & NODE_TYPE;
        uint32_t size = child.entry & NODE_SIZE;
        const char *start = out;

        if (RARELY((ptrdiff_t) size > limit - out))
            return NULL;
        if (type == NODE_STRING)
            out = append(out, text + child.at, size);
        else if (type == NODE_NUMBER)
            out = append(align(out), numbers + child.at, size);
        else if (type == NODE_CONTAINER)
        {
            parser_step(parser);
            out = write_container(parser, align(out), limit, (ParsedNode *) parser->closed.data + child.at,
                                  size, header_of(child));
            if (out == NULL)
                return NULL;
        }
        entries[i] =
            type | (i % OFFSET_STRIDE ? (uint32_t) (out - start) : ENTRY_IS_OFFSET | (uint32_t) (out - base));
    }
    return out <= limit ? out : NULL;
}

Span
parser_write(JsonbParser *parser, ParsedNode root, size_t text_bytes)
{
    /* A node needs at most an entry, padding and a container's header, besides its own bytes. */
    size_t most = text_bytes + parser->number_bytes + 3 * WORD * (parser->closed_count + 1);
    size_t room = WORD + (most < PARSER_MAX_BYTES ? most : PARSER_MAX_BYTES);
    char *out = parser_reserve(parser, &parser->out, room);
    uint32_t count = root.entry & NODE_SIZE;
    const char *end;

    if ((root.entry & NODE_TYPE) == NODE_CONTAINER)
        end = write_container(parser, out + WORD, out + room, (ParsedNode *) parser->closed.data + root.at,
                              count, header_of(root));
    else
        end = write_container(parser, out + WORD, out + room, &root, 1, HEADER_SCALAR | HEADER_ARRAY | 1);
    if (end == NULL)
        return span_of(parser_fail(parser, PARSE_TOO_LARGE, parser->text.data), 0);
    store_varlena_size(out, (size_t) (end - out));
    return span_of(out, (size_t) (end - out));
}
