/* jsonb's entries, for loops that look at a value's type before they pay for finding the value. */
#ifndef CKPT_VALUE_RAW_SCAN_H
#define CKPT_VALUE_RAW_SCAN_H

#include "value/raw.h"

/* A value's type as its entry has it, but that an entry says TAG_ARRAY for both kinds of container. */
typedef enum Tag
{
    TAG_STRING,
    TAG_NUMBER,
    TAG_FALSE,
    TAG_TRUE,
    TAG_NULL,
    TAG_ARRAY,
    TAG_OBJECT
} Tag;

#define TAG_COUNT 7
#define ENTRY_TAG_SHIFT 28

StaticAssertDecl(JENTRY_ISCONTAINER >> ENTRY_TAG_SHIFT == TAG_ARRAY, "tags must follow jsonb's entries");

typedef uint8 TagSet;

#define TAG_BIT(tag) ((TagSet) (1 << (tag)))
#define ALL_TAGS ((TagSet) 0x7F)
#define BOOLEAN_TAGS (TAG_BIT(TAG_FALSE) | TAG_BIT(TAG_TRUE))
#define CONTAINER_TAGS (TAG_BIT(TAG_ARRAY) | TAG_BIT(TAG_OBJECT))

static inline Tag
raw_tag(RawValue value)
{
    static const uint8 tags[] = {
        [RAW_NULL] = TAG_NULL,     [RAW_BOOLEAN] = TAG_FALSE, [RAW_NUMBER] = TAG_NUMBER,
        [RAW_STRING] = TAG_STRING, [RAW_ARRAY] = TAG_ARRAY,   [RAW_OBJECT] = TAG_OBJECT,
    };

    return tags[value.type] + (value.type == RAW_BOOLEAN && value.len != 0);
}

static inline RawValue
raw_of_tag(Tag tag, const char *data, uint32 len)
{
    static const uint8 types[] = {RAW_STRING, RAW_NUMBER, RAW_BOOLEAN, RAW_BOOLEAN,
                                  RAW_NULL,   RAW_ARRAY,  RAW_OBJECT};

    return (RawValue){data, tag == TAG_TRUE ? 1 : len, types[tag]};
}

/* The entries whose tag is surely in a set, as a bit for each value of an entry's top four bits. */
typedef uint16 EntrySet;

static inline EntrySet
raw_entry_set(TagSet tags)
{
    if ((tags & CONTAINER_TAGS) != CONTAINER_TAGS)
        tags &= ~CONTAINER_TAGS;
    return (EntrySet) (tags | tags << 8);
}

/* A value that has been stepped over, and not yet been looked at. */
typedef struct RawEntry
{
    JEntry bits;
    uint32 start;
} RawEntry;

static pg_attribute_always_inline RawEntry
raw_step(RawCursor *cursor)
{
    RawEntry entry = {raw_load32(cursor->entry), cursor->offset};

    cursor->entry += sizeof(JEntry);
    cursor->offset = JBE_OFFLENFLD(entry.bits) + (JBE_HAS_OFF(entry.bits) ? 0 : entry.start);
    return entry;
}

static pg_attribute_always_inline bool
raw_entry_in(RawEntry entry, uint32 entry_set)
{
    return entry_set >> (entry.bits >> ENTRY_TAG_SHIFT) & 1;
}

static pg_attribute_always_inline Tag
raw_entry_tag(RawEntry entry)
{
    return (entry.bits & JENTRY_TYPEMASK) >> ENTRY_TAG_SHIFT;
}

/* The value of the entry that the cursor has just stepped over. RAW_ARRAY serves for both kinds of container.
 */
static pg_attribute_always_inline RawValue
raw_entry_value(const RawCursor *cursor, RawEntry entry, RawType type)
{
    uint32 start = type == RAW_NUMBER || type == RAW_ARRAY ? INTALIGN(entry.start) : entry.start;

    return (RawValue){cursor->base + start, cursor->offset - start, type};
}

static pg_attribute_always_inline bool
raw_is_object(RawValue container)
{
    return (raw_load32(container.data) & JB_FOBJECT) != 0;
}

/* The next key of an object. */
static pg_attribute_always_inline Span
raw_next_key(RawCursor *keys)
{
    RawEntry entry = raw_step(keys);

    return span_of(keys->base + entry.start, keys->offset - entry.start);
}

/* Moves a cursor on by count entries. Every 32nd entry holds an offset, so it reads few of them. */
static pg_attribute_always_inline void
raw_skip(RawCursor *cursor, uint32 count)
{
    const char *first = cursor->entry;
    uint32 length = 0;

    cursor->entry += count * sizeof(JEntry);
    for (const char *at = cursor->entry; at > first;)
    {
        JEntry entry = raw_load32(at -= sizeof entry);

        length += JBE_OFFLENFLD(entry);
        if (JBE_HAS_OFF(entry))
        {
            cursor->offset = length;
            return;
        }
    }
    cursor->offset += length;
}

/* An object's header and the entries of its keys. Objects in which these and the keys' text agree have the
 * same keys. */
static inline Span
raw_key_entries(RawValue object)
{
    return span_of(object.data, sizeof(uint32) + raw_count(object) * sizeof(JEntry));
}

/* The count of an object that is not empty, above a hash of some lengths of its keys. */
static pg_attribute_always_inline uint64
raw_key_signature(RawValue object)
{
    size_t count = raw_count(object);
    uint32 lengths = raw_load32(object.data + sizeof(JEntry)) +
                     (raw_load32(object.data + (count / 2 + 1) * sizeof(JEntry)) << 8) +
                     (raw_load32(object.data + count * sizeof(JEntry)) << 16);

    return (uint64) count << 32 | lengths;
}

#endif
