/* One rule at work on one value. The results are those of PostgreSQL's jsonpath, errors and their order too.
 */
#ifndef CKPT_SCHEMA_RULES_EVAL_H
#define CKPT_SCHEMA_RULES_EVAL_H

#include "schema/base/values.h"
#include "schema/rules/expr.h"

/* JSON's types, and those of the times that .datetime() and its like give. */
typedef enum ItemType
{
    ITEM_NULL = RAW_NULL,
    ITEM_BOOLEAN = RAW_BOOLEAN,
    ITEM_NUMBER = RAW_NUMBER,
    ITEM_STRING = RAW_STRING,
    ITEM_ARRAY = RAW_ARRAY,
    ITEM_OBJECT = RAW_OBJECT,
    ITEM_DATE,
    ITEM_TIMESTAMP,
    ITEM_ZONED_TIMESTAMP,
    ITEM_TIME,
    ITEM_ZONED_TIME,
    ITEM_TYPE_COUNT
} ItemType;

#define ITEM_BIT(type) (1U << (type))

/* A RawValue, or a time. A time's data is a Moment, and then its text. */
typedef struct Item
{
    const char *data;
    uint32 len;
    ItemType type;
} Item;

/* Two times that can be compared sort as their Moments do. */
typedef struct Moment
{
    int64 major;
    int64 minor;
} Moment;

static inline Item
item_of(RawValue value)
{
    return (Item){value.data, value.len, (ItemType) value.type};
}

static inline RawValue
item_raw(Item item)
{
    return (RawValue){item.data, item.len, (RawType) item.type};
}

static inline bool
item_is_time(Item item)
{
    return item.type >= ITEM_DATE;
}

typedef enum Truth
{
    TRUTH_FALSE,
    TRUTH_TRUE,
    TRUTH_UNKNOWN
} Truth;

/* The bytes of a computed item. */
typedef struct Made
{
    struct Made *earlier;
    char data[FLEXIBLE_ARRAY_MEMBER];
} Made;

#define FEW_ITEMS 2

/* The items that a path gives. It must not be copied, as items can point into it. */
typedef struct Sequence
{
    Item *items;
    uint32 count;
    uint32 capacity;
    uint32 types; /* ITEM_BIT of each item */
    Want want;
    bool opens_arrays;
    bool has_more; /* than the one that was wanted */
    bool failed;
    bool is_remembered;
    Made *made;
    struct Digest *digest; /* compare.c makes it, where that saves comparing all pairs */
    Item few[FEW_ITEMS];
} Sequence;

typedef struct Eval
{
    Run *run;
    const Rule *rule;
    RawValue value;   /* $ */
    Item current;     /* @ */
    int64 last_index; /* last */
    bool given_up;    /* a time with a zone has met one without, which fails the rule whatever else holds */
    struct Remembered *remembered; /* what holds only for this value */

    /* .keyvalue() numbers an object by its distance from the start of the path. */
    const char *base;
    int64 base_id;
    int64 objects_made;
} Eval;

#define IDS_PER_BASE INT64CONST(10000000000)

/* How a walk goes on. */
typedef enum Flow
{
    FLOW_ON,
    FLOW_FOUND, /* an item, where any will do */
    FLOW_ERROR
} Flow;

/* Reading or copying this many bytes is a step. */
#define BYTES_PER_STEP 512

/* sequence.c. rule_alloc raises 54000 once a run's rules hold too much. */
void *rule_alloc(Run *run, size_t size);
void rule_free(Run *run, void *memory);
void sequence_add(Sequence *sequence, Item item, Run *run);
void sequence_free(Sequence *sequence, Run *run);

/* A copy that lasts as long as the sequence, or until sequence_unmake. */
Item sequence_make(Sequence *sequence, Item item, Run *run);
void sequence_unmake(Sequence *sequence, Run *run);

static inline void
sequence_begin(Sequence *sequence, Want want, bool opens_arrays)
{
    *sequence = (Sequence){sequence->few, 0, FEW_ITEMS, .want = want, .opens_arrays = opens_arrays};
}

static inline void
sequence_end(Sequence *sequence, Run *run)
{
    if (!sequence->is_remembered && (sequence->capacity > FEW_ITEMS || sequence->made || sequence->digest))
        sequence_free(sequence, run);
}

/* rule.c. An operand's items are in room, or else remembered. Either way the caller ends the sequence. */
Sequence *eval_operand(Eval *eval, const Operand *operand, Sequence *room);
Truth eval_test(Eval *eval, const RuleExpr *test);

/* path.c */
Flow walk_path(Eval *eval, const RuleExpr *path, Sequence *out);

/* Hands on the item that a step has just made in out, and frees it unless it, or a part of it, was kept. */
Flow walk_made(Eval *eval, const RuleExpr *step, Item item, Sequence *out);

/* compute.c: these steps make items. */
Flow walk_arithmetic(Eval *eval, const RuleExpr *step, Sequence *out);
Flow walk_sign(Eval *eval, const RuleExpr *step, Sequence *out);
Flow walk_integer(Eval *eval, const RuleExpr *step, int64 integer, Sequence *out);
Flow walk_type(Eval *eval, const RuleExpr *step, Item item, Sequence *out);
Flow walk_pairs(Eval *eval, const RuleExpr *step, RawValue object, Sequence *out);
bool eval_index(Eval *eval, const Operand *operand, int64 *index);

/* call.c */
Flow walk_method(Eval *eval, const RuleExpr *step, Item item, Sequence *out);
Truth call_like_regex(Eval *eval, const RuleExpr *test, Item item);

/* time.c. Both allocate in CurrentMemoryContext. The first is false for text that is no time by RFC 3339. */
bool time_of_rfc3339(Span text, Item *time);
Item time_of_printed(Span text);

/* compare.c: a comparison, starts with or like_regex, which holds if it does for any pair of items. */
Truth compare_sequences(Eval *eval, const RuleExpr *test, Sequence *left, Sequence *right);

/* Whether a comparison holds, given that its left side is below, at or above its right. */
static inline bool
order_satisfies(JsonPathItemType comparison, int order)
{
    static const uint8 orders[] = {[jpiEqual] = 2,       [jpiNotEqual] = 5, [jpiLess] = 1,
                                   [jpiLessOrEqual] = 3, [jpiGreater] = 4,  [jpiGreaterOrEqual] = 6};

    return orders[comparison] >> ((order >= 0) + (order > 0)) & 1;
}

static pg_attribute_always_inline int
number_order(RawValue a, RawValue b)
{
    int64 left = raw_number_key(a);
    int64 right = raw_number_key(b);

    if (left == right && !raw_key_is_exact(left))
        return raw_number_compare(a, b);
    return (left > right) - (left < right);
}

#endif
