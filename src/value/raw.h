/*
 * jsonb and numeric in their own layouts, read in place and at any alignment. pg_upgrade freezes both
 * layouts, and only the raw* files and the parser in codec/ know them.
 */
#ifndef CKPT_VALUE_RAW_H
#define CKPT_VALUE_RAW_H

#include "common/hashfn.h"
#include "utils/jsonb.h"
#include "utils/numeric.h"

#include "codec/span.h"

typedef enum RawType
{
    RAW_ABSENT,
    RAW_NULL,
    RAW_BOOLEAN,
    RAW_NUMBER,
    RAW_STRING,
    RAW_ARRAY,
    RAW_OBJECT
} RawType;

/* data and len are a string's text, a number's varlena or a container. A boolean is its len. */
typedef struct RawValue
{
    const char *data;
    uint32 len;
    RawType type;
} RawValue;

/* Steps through the items of an array, or the keys or the values of an object. */
typedef struct RawCursor
{
    const char *entry;
    const char *base;
    uint32 offset;
} RawCursor;

typedef enum RawNumberClass
{
    RAW_WHOLE,    /* its magnitude fits 64 bits */
    RAW_HUGE,     /* whole, but larger */
    RAW_FRACTION, /* also NaN and infinity */
} RawNumberClass;

typedef struct RawInteger
{
    uint64 magnitude;
    bool negative;
    bool has_point; /* written like 1.0 */
} RawInteger;

static inline uint64
raw_load64(const char *data)
{
    uint64 word;

    memcpy(&word, data, sizeof word);
    return word;
}

static inline uint32
raw_load32(const char *data)
{
    uint32 word;

    memcpy(&word, data, sizeof word);
    return word;
}

static inline uint16
raw_load16(const char *data)
{
    uint16 word;

    memcpy(&word, data, sizeof word);
    return word;
}

/* Adds a word to a hash. */
static inline uint64
raw_mix(uint64 hash, uint64 word)
{
    hash = (hash ^ word) * UINT64CONST(0x9E3779B97F4A7C15);
    return hash ^ hash >> 32;
}

static inline uint64
span_hash(Span bytes, uint64 seed)
{
    return hash_bytes_extended((const unsigned char *) bytes.data, (int) bytes.len, seed);
}

static inline Span
raw_text(RawValue string)
{
    return span_of(string.data, string.len);
}

/* A walk jumps about in a document, and would wait for memory at each jump. This asks for its start all at
 * once. */
static inline void
raw_prefetch(RawValue document)
{
    for (uint32 at = 0; at < Min(document.len, 4096); at += 64)
        __builtin_prefetch(document.data + at);
}

/* About as much as one store of a set takes. A prefetch cannot fault, wherever it points. */
static inline void
raw_prefetch_after(RawValue item)
{
#pragma GCC unroll 12
    for (uintptr_t at = 0; at < 768; at += 64)
        __builtin_prefetch((const void *) ((uintptr_t) item.data + item.len + at));
}

/* An array's items or an object's pairs. */
static inline uint32
raw_count(RawValue container)
{
    return raw_load32(container.data) & JB_CMASK;
}

/* An array's items or an object's keys, which come shortest first and then bytewise. */
static inline RawCursor
raw_children(RawValue container)
{
    const char *entries = container.data + sizeof(uint32);
    size_t count = (size_t) raw_count(container) * (container.type == RAW_OBJECT ? 2 : 1);

    return (RawCursor){entries, entries + count * sizeof(JEntry), 0};
}

static pg_attribute_always_inline RawValue
raw_next(RawCursor *cursor)
{
    JEntry entry = raw_load32(cursor->entry);
    uint32 start = cursor->offset;

    cursor->entry += sizeof entry;
    JBE_ADVANCE_OFFSET(cursor->offset, entry);
    if (JBE_ISSTRING(entry))
        return (RawValue){cursor->base + start, cursor->offset - start, RAW_STRING};

    if (JBE_ISNUMERIC(entry) || JBE_ISCONTAINER(entry))
    {
        const char *data = cursor->base + INTALIGN(start);
        RawType type = JBE_ISNUMERIC(entry)            ? RAW_NUMBER
                       : raw_load32(data) & JB_FOBJECT ? RAW_OBJECT
                                                       : RAW_ARRAY;

        return (RawValue){data, cursor->offset - (uint32) INTALIGN(start), type};
    }
    return (RawValue){cursor->base, JBE_ISBOOL_TRUE(entry), JBE_ISNULL(entry) ? RAW_NULL : RAW_BOOLEAN};
}

/*
 * raw_next for a caller who expects a string, or a number. False, with the cursor where it was, for anything
 * else, and for the one entry in 32 that holds an offset in place of a length.
 */
static pg_attribute_always_inline bool
raw_next_is(RawCursor *cursor, RawType type, RawValue *value)
{
    uint32 len = raw_load32(cursor->entry) - (type == RAW_STRING ? JENTRY_ISSTRING : JENTRY_ISNUMERIC);
    uint32 padding = type == RAW_STRING ? 0 : -cursor->offset % ALIGNOF_INT;

    if (unlikely(len > JENTRY_OFFLENMASK))
        return false;
    *value = (RawValue){cursor->base + cursor->offset + padding, len - padding, type};
    cursor->entry += sizeof(JEntry);
    cursor->offset += len;
    return true;
}

/* The keys of an object as jsonb lays them out, to recognise that very set of keys with two comparisons. */
#define RAW_MAX_KEYS 12

typedef struct RawKeySet
{
    uint32 count;
    uint32 text_len;
    JEntry entries[RAW_MAX_KEYS];
    char text[RAW_MAX_KEYS * 32];
} RawKeySet;

/* Keys are added in raw_key_order. */
void raw_key_set_add(RawKeySet *set, Span key);

/* As memcmp, but with no call, and with no branch where len is a constant. */
static pg_attribute_always_inline bool
raw_same_bytes(const char *a, const char *b, size_t len)
{
    uint64 difference = 0;

    if (len < sizeof difference)
        return memcmp(a, b, len) == 0;
#pragma GCC unroll 16
    for (size_t at = 0; at < len - sizeof difference; at += sizeof difference)
        difference |= raw_load64(a + at) ^ raw_load64(b + at);
    return (difference |
            (raw_load64(a + len - sizeof difference) ^ raw_load64(b + len - sizeof difference))) == 0;
}

/*
 * If the object has exactly these keys, points values at its values. count and text_len are the set's own,
 * given apart so that they can be constants.
 */
static pg_attribute_always_inline bool
raw_has_keys(RawValue object, const RawKeySet *set, uint32 count, uint32 text_len, RawCursor *values)
{
    const char *entries = object.data + sizeof(uint32);
    size_t entry_bytes = count * sizeof(JEntry);

    if (raw_count(object) != count)
        return false;
    *values = (RawCursor){entries + entry_bytes, entries + 2 * entry_bytes, text_len};
    return raw_same_bytes(entries, (const char *) set->entries, entry_bytes) &&
           raw_same_bytes(values->base, set->text, text_len);
}

static inline int
raw_key_order(Span a, Span b)
{
    return a.len != b.len ? (a.len > b.len ? 1 : -1) : memcmp(a.data, b.data, a.len);
}

#define RAW_NUMERIC_SHORT 0x8000
#define RAW_NUMERIC_BASE 10000

RawNumberClass raw_any_integer(RawValue number, RawInteger *out);

/* True for most integers from 1 to 10^16-1, and it takes no branch on how many digits they have. */
static pg_attribute_always_inline bool
raw_small_integer(RawValue number, uint64 *out)
{
#ifdef WORDS_BIGENDIAN
    return false;
#else
    uint32 count = (number.len - VARHDRSZ) / 2 - 1;
    uint32 weight;
    uint64 digits;

    if (unlikely(count > 4 || count == 0 || VARATT_IS_1B(number.data)))
        return false;
    /* In the short form, with no sign and no decimal point, the header holds the weight alone. */
    weight = raw_load16(number.data + VARHDRSZ) - (uint32) RAW_NUMERIC_SHORT;
    if (unlikely(weight > 3 || count > weight + 1))
        return false;

    /* The last eight bytes end in the digits. Drop what is before them, and line the units up with the top.
     */
    digits = raw_load64(number.data + number.len - sizeof digits);
    digits = digits >> 16 * (4 - count) << 16 * (3 - weight);
    digits = (digits & 0x0000FFFF0000FFFF) * RAW_NUMERIC_BASE + (digits >> 16 & 0x0000FFFF0000FFFF);
    *out = (uint32) digits * (uint64) (RAW_NUMERIC_BASE * RAW_NUMERIC_BASE) + (digits >> 32);
    return true;
#endif
}

static inline RawNumberClass
raw_integer(RawValue number, RawInteger *out)
{
    *out = (RawInteger){0};
    return likely(raw_small_integer(number, &out->magnitude)) ? RAW_WHOLE : raw_any_integer(number, out);
}

/* Detoasts, but leaves a short header as it is. The value points into the datum or its copy. */
RawValue raw_of_jsonb(Datum jsonb);
RawValue raw_of_numeric(Datum numeric);

/* The values of an object, in the order of its keys. */
RawCursor raw_values(RawValue object);

/* An array's items or an object's values. */
static inline RawCursor
raw_contents(RawValue container)
{
    return container.type == RAW_OBJECT ? raw_values(container) : raw_children(container);
}

/* The index must be below the array's count. */
RawValue raw_item(RawValue array, uint32 index);

/* The key's place among the keys, or RAW_NO_KEY if the value is no object, or lacks the key. */
#define RAW_NO_KEY PG_UINT32_MAX
uint32 raw_key_index(RawValue object, Span key);

/* RAW_ABSENT if the value is no object, or lacks the key. */
RawValue raw_member(RawValue object, Span key);

static inline RawValue
raw_field(RawValue object, const char *name)
{
    return raw_member(object, span_of_cstring(name));
}

/* Empty unless the field is a string. */
static inline Span
raw_field_text(RawValue object, const char *name)
{
    RawValue value = raw_field(object, name);

    return value.type == RAW_STRING ? raw_text(value) : span_of("", 0);
}

/* True for an integer from 0 to 2^64-1 that is written without a decimal point. */
bool raw_u64(RawValue value, uint64 *out);

/* How many characters numeric_out would write. */
size_t raw_number_width(RawValue number);

/* Writes a numeric into aligned room of RAW_INTEGER_BYTES, and returns its size. Zero is not negative. */
#define RAW_INTEGER_BYTES 16
size_t raw_store_integer(char *numeric, uint64 magnitude, bool negative);

Datum u64_to_numeric(uint64 value);

/* For PostgreSQL's own functions. Copies what is not aligned. */
JsonbValue raw_to_jsonb_value(RawValue value);

#endif
