/*
 * The rules of one subschema together. Most compare two fields, as $.step <= $root.step does. Those fields
 * are found in one pass over the object, and two numbers or two strings are then compared with no walk.
 */
#include "postgres.h"

#include "schema/rules/eval.h"

#define MAX_FIELDS 16
#define MAX_KEYS 64
#define MAX_KEY_BYTES 1024

/* Members of one object, by name. Their places are good for every object with the same keys as the last. */
typedef struct Fields
{
    uint32 count;
    const HashedName *names[MAX_FIELDS];
    RawValue values[MAX_FIELDS];

    uint32 entry_bytes; /* 0 while there are no places */
    uint32 text_bytes;
    char *keys; /* raw_key_entries, and then the text */
    uint32 place_count;
    struct
    {
        uint16 index;
        uint16 field;
    } places[MAX_FIELDS]; /* of those that the object has, in its order */
} Fields;

typedef struct Entry
{
    const RawValue *left; /* NULL unless the rule compares two fields or literals */
    const RawValue *right;
    JsonPathItemType comparison;
    const Rule *rule;
} Entry;

struct RuleSet
{
    Fields *own; /* either may be NULL */
    Fields *root;
    uint64 root_stamp; /* of the run whose document root has been read from */
    uint32 count;
    Entry entries[FLEXIBLE_ARRAY_MEMBER];
};

static const RawValue *
field_for(SchemaProgram *program, Fields **place, const HashedName *name)
{
    Fields *fields = *place ? *place : (*place = PROGRAM_NEW(program, Fields));

    for (uint32 i = 0; i < fields->count; i++)
        if (name_equal(fields->names[i], name))
            return &fields->values[i];
    if (fields->count == MAX_FIELDS)
        return NULL;
    fields->names[fields->count] = name;
    return &fields->values[fields->count++];
}

/* Where the operand's value will be, or NULL if it is neither a literal nor a field. */
static const RawValue *
value_for(SchemaProgram *program, RuleSet *set, const Operand *operand)
{
    const RuleExpr *key = operand->path->next;

    if (jspIsScalar(operand->path->type))
        return key == NULL ? &operand->path->literal : NULL;
    if (!operand->only_keys || key == NULL || key->next != NULL)
        return NULL;
    return field_for(program, operand->path->type == jpiRoot ? &set->own : &set->root, &key->key);
}

RuleSet *
rule_set_new(SchemaProgram *program, const Rule *first)
{
    uint32 count = 0;
    RuleSet *set;

    for (const Rule *rule = first; rule != NULL; rule = rule->next)
        count++;
    set = program_alloc(program, offsetof(RuleSet, entries) + count * sizeof(Entry));
    for (const Rule *rule = first; rule != NULL; rule = rule->next)
    {
        Entry *entry = &set->entries[set->count++];

        *entry = (Entry){.comparison = rule->test->type, .rule = rule};
        if (is_comparison(rule->test->type) && rule->test->next == NULL &&
            (entry->right = value_for(program, set, &rule->test->right)) != NULL)
            entry->left = value_for(program, set, &rule->test->left);
    }
    return set;
}

/* Finds each field by its name. The first object's keys are kept, as the rows of a table mostly have the
 * same. */
static pg_noinline void
search_fields(Fields *fields, RawValue object, SchemaProgram *program)
{
    RawCursor keys;
    RawCursor values;
    Span entries;

    for (uint32 i = 0; i < fields->count; i++)
        fields->values[i] = object.type == RAW_OBJECT ? name_member(object, fields->names[i])
                                                      : (RawValue){NULL, 0, RAW_ABSENT};
    if (fields->keys != NULL || object.type != RAW_OBJECT || raw_count(object) > MAX_KEYS ||
        (values = raw_values(object)).offset > MAX_KEY_BYTES || program->room_for_shapes == 0)
        return;

    entries = raw_key_entries(object);
    fields->keys =
        (char *) program_alloc(program, sizeof(uint64) + entries.len + values.offset) + sizeof(uint64);
    program->room_for_shapes -= Min(program->room_for_shapes, entries.len + values.offset);
    memcpy(fields->keys, entries.data, entries.len);
    memcpy(fields->keys + entries.len, values.base, values.offset);
    fields->text_bytes = values.offset;
    fields->entry_bytes = entries.len;
    keys = raw_children(object);
    for (uint32 index = 0; index < raw_count(object); index++)
    {
        HashedName key = name_of(raw_next_key(&keys));

        for (uint32 i = 0; i < fields->count; i++)
        {
            if (!name_equal(fields->names[i], &key))
                continue;
            fields->places[fields->place_count].index = (uint16) index;
            fields->places[fields->place_count++].field = (uint16) i;
        }
    }
}

static pg_attribute_always_inline void
read_fields(Fields *fields, RawValue object, SchemaProgram *program)
{
    RawCursor values;
    uint32 next = 0;

    if (object.type != RAW_OBJECT || raw_key_entries(object).len != fields->entry_bytes ||
        fields->place_count != fields->count ||
        !text_same(object.data + sizeof(uint32), fields->keys + sizeof(uint32),
                   fields->entry_bytes - sizeof(uint32)) ||
        !text_same(raw_children(object).base, fields->keys + fields->entry_bytes, fields->text_bytes))
    {
        search_fields(fields, object, program);
        return;
    }
    values = raw_children(object);
    values.entry += raw_count(object) * sizeof(JEntry);
    values.offset = fields->text_bytes;
    for (uint32 i = 0; i < fields->count; i++, next++)
    {
        for (; next < fields->places[i].index; next++)
            raw_step(&values);
        fields->values[fields->places[i].field] = raw_next(&values);
    }
}

static pg_attribute_always_inline bool
entry_holds(const Entry *entry, RawValue value, Run *run)
{
    const RawValue *left = entry->left;
    const RawValue *right = entry->right;

    if (left != NULL && left->type == right->type && left->len < BYTES_PER_STEP)
    {
        if (left->type == RAW_NUMBER)
            return order_satisfies(entry->comparison, number_order(*left, *right));
        if (left->type == RAW_STRING && entry->comparison <= jpiNotEqual)
            return (left->len == right->len && text_same(left->data, right->data, left->len)) ==
                   (entry->comparison == jpiEqual);
    }
    return rule_holds(entry->rule, value, run);
}

bool
rule_set_holds(RuleSet *set, RawValue value, Run *run)
{
    run_spend(run, set->count);
    if (set->own != NULL)
        read_fields(set->own, value, run->program);
    if (set->root != NULL && (run->stamp == 0 || set->root_stamp != run->stamp))
    {
        if (run->stamp == 0)
            run->stamp = ++run->program->last_stamp;
        read_fields(set->root, run->document, run->program);
        set->root_stamp = run->stamp;
    }
    for (const Entry *entry = set->entries; entry < set->entries + set->count; entry++)
        if (!entry_holds(entry, value, run))
            return false;
    return true;
}
