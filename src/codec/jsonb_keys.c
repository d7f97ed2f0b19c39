/* Putting an object's keys in jsonb's order: the shortest first, and then bytewise. */
#include "codec/jsonb_nodes.h"

#define LONG_KEY 255
#define RANKED_BYTES 7

typedef struct Keys
{
    const char *text;
    const ParsedNode *pairs;
    const uint64_t *ranks;
} Keys;

/* The length and the first bytes, which decide most comparisons. */
PARSER_INLINE uint64_t
rank_of(const char *text, ParsedNode key)
{
    uint32_t kept = key.entry < RANKED_BYTES ? key.entry : RANKED_BYTES;
    uint64_t bytes;

    if (RARELY(key.entry >= LONG_KEY))
        return UINT64_MAX;
    memcpy(&bytes, text + key.at, sizeof bytes);
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        bytes = __builtin_bswap64(bytes);
    return (uint64_t) key.entry << 56 | (bytes & ~(UINT64_MAX >> 8 * kept)) >> 8;
}

static int
compare_whole(const Keys *keys, size_t a, size_t b)
{
    ParsedNode left = keys->pairs[2 * a];
    ParsedNode right = keys->pairs[2 * b];

    if (left.entry != right.entry)
        return left.entry < right.entry ? -1 : 1;
    return memcmp(keys->text + left.at, keys->text + right.at, left.entry);
}

/* Equal keys keep the order of the text. */
PARSER_INLINE bool
comes_before(const Keys *keys, uint32_t a, uint32_t b)
{
    int order;

    if (!RARELY(keys->ranks[a] == keys->ranks[b]))
        return keys->ranks[a] < keys->ranks[b];
    order = compare_whole(keys, a, b);
    return order != 0 ? order < 0 : a < b;
}

/*
 * Records repeat their keys, so this starts from the order of the last object with the same hash. That is
 * then only checked. Any other start gives the same result, and takes longer.
 */
PARSER_INLINE void
sort_few(const Keys *keys, KnownOrder *known, uint32_t count)
{
    uint8_t *places = known->places;

    if (known->count != count)
        for (known->count = 0; known->count < count; known->count++)
            places[known->count] = (uint8_t) known->count;
    for (uint32_t i = 1; i < count; i++)
    {
        uint8_t moved = places[i];
        uint32_t to = i;

        if (!RARELY(comes_before(keys, moved, places[i - 1])))
            continue;
        do
            places[to] = places[to - 1];
        while (--to > 0 && comes_before(keys, moved, places[to - 1]));
        places[to] = moved;
    }
}

/* A merge sort, which no choice of keys slows down. Returns whichever of its two arrays has the result. */
static uint32_t *
sort_many(JsonbParser *parser, const Keys *keys, uint32_t *from, uint32_t *to, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        from[i] = i;
    for (uint32_t width = 1; width < count; width *= 2)
    {
        uint32_t *merged = to;

        for (uint32_t start = 0; start < count; start += 2 * width)
        {
            uint32_t middle = start + width < count ? start + width : count;
            uint32_t end = middle + width < count ? middle + width : count;

            for (uint32_t i = start, left = start, right = middle; i < end; i++)
            {
                bool takes_left =
                    right == end || (left < middle && comes_before(keys, from[left], from[right]));

                parser_step(parser);
                merged[i] = takes_left ? from[left++] : from[right++];
            }
        }
        to = from;
        from = merged;
    }
    return from;
}

ParsedNode
parser_close_object(JsonbParser *parser, const ParsedNode *pairs, uint32_t count)
{
    size_t first = parser->closed_count;
    uint64_t *ranks = parser_reserve(parser, &parser->ranks, count * sizeof *ranks);
    uint32_t *places = parser_reserve(parser, &parser->places, 2 * sizeof *places * count);
    ParsedNode *closed =
        parser_reserve(parser, &parser->closed, (first + 2 * (size_t) count) * sizeof *closed);
    Keys keys = {parser->text.data, pairs, ranks};
    uint64_t hash = 0;
    uint32_t kept = 0;

    for (size_t i = 0; i < count; i++)
    {
        ranks[i] = rank_of(keys.text, pairs[2 * i]);
        hash = (hash << 5 | hash >> 59) + ranks[i];
    }
    if (count <= PARSER_ORDER_KEYS)
    {
        KnownOrder *known = &parser->orders[(hash * 0x9E3779B97F4A7C15U >> 56) % PARSER_KNOWN_ORDERS];

        sort_few(&keys, known, count);
        for (uint32_t i = 0; i < count; i++)
            places[i] = known->places[i];
    }
    else
        places = sort_many(parser, &keys, places, places + count, count);

    for (uint32_t i = 0; i < count; i++)
        if (i + 1 == count || ranks[places[i]] != ranks[places[i + 1]] ||
            compare_whole(&keys, places[i], places[i + 1]) != 0)
            places[kept++] = places[i];
    for (size_t i = 0; i < kept; i++)
    {
        closed[first + i] = pairs[2 * (size_t) places[i]];
        closed[first + kept + i] = pairs[2 * (size_t) places[i] + 1];
    }
    parser->closed_count += 2 * (size_t) kept;
    return (ParsedNode){(uint32_t) first, NODE_IS_OBJECT | NODE_CONTAINER | 2 * kept};
}
