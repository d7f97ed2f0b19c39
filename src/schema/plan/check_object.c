/*
 * Running the check of an object's members.
 *
 * The rows of a table mostly have the same keys, so a check remembers the first few sets of keys that it
 * meets, as shapes. An object of a known shape is recognised by comparing bytes. No name is then looked up
 * and no pattern tried, and only its values are left to check.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "schema/plan/check_object.h"
#include "schema/plan/judge.h"

#define MAX_SHAPE_KEYS 128
#define MAX_SHAPE_TEXT 4096
#define MAX_SHAPES_IN_SLOT 2
#define FEW_MEMBERS 32

/* Where most objects have no known shape, the check stops looking for one, for this many objects. */
#define WORST_LUCK (-200)
#define OBJECTS_WITHOUT_SHAPES 10000

typedef enum ShapeKind
{
    SHAPE_PLAIN,
    SHAPE_REFUSED,    /* the keys alone fail the check */
    SHAPE_OVERLAPPING /* some value has several plans */
} ShapeKind;

typedef struct Step
{
    const SchemaPlan *plan;
    uint32 passing;
} Step;

struct Shape
{
    uint64 signature;
    Shape *next;
    const char *keys; /* raw_key_entries, and then the text */
    uint32 text_len;
    uint16 step_count; /* the values after these need no check */
    uint16 kind;
    Step steps[FLEXIBLE_ARRAY_MEMBER];
};

static inline bool
plan_is_idle(const SchemaPlan *plan)
{
    return plan->passing == raw_entry_set(ALL_TAGS);
}

static inline bool
key_is_admitted(const ObjectCheck *check, Span key, Run *run)
{
    return check->key_plan == NULL ||
           check_holds(check->key_plan->on[TAG_STRING], key.data, (uint32) key.len, run);
}

/* The plan that the key has by its name, or NULL. */
static pg_attribute_always_inline const SchemaPlan *
named_plan(const ObjectCheck *check, Span key, uint32 *required)
{
    const HashedName *name = names_find(&check->names, key);

    if (name == NULL)
        return NULL;
    *required += check->members[name->id].required;
    return check->members[name->id].plan;
}

static inline bool
key_set_is_admitted(const ObjectCheck *check, RawValue object, Run *run)
{
    return range_has(check->size, raw_count(object)) &&
           (check->key_check == NULL || check_holds(check->key_check, object.data, object.len, run));
}

static pg_noinline bool
any_members_pass(const ObjectCheck *check, RawValue object, Run *run)
{
    RawCursor keys = raw_children(object);
    RawCursor values = keys;
    uint32 required = 0;

    raw_skip(&values, raw_count(object));
    for (uint32 left = raw_count(object); left > 0; left--)
    {
        Span key = raw_next_key(&keys);
        const SchemaPlan *plan = named_plan(check, key, &required);

        if (!key_is_admitted(check, key, run))
            return false;
        for (uint32 i = 0; i < check->pattern_count; i++)
        {
            RawCursor again = values;

            if (!string_matches(key, check->patterns[i].pattern, run))
                continue;
            if (plan != NULL && !plan_admits_next(plan, plan->passing, &again, run))
                return false;
            plan = check->patterns[i].plan;
        }
        if (plan == NULL)
            plan = check->rest;
        if (!plan_admits_next(plan, plan->passing, &values, run))
            return false;
    }
    return required == check->required_count;
}

/* All names are looked up first, so that the look-ups overlap, and no mispredicted value holds one up. */
static pg_noinline bool
few_named_members_pass(const ObjectCheck *check, RawValue object, Run *run)
{
    const SchemaPlan *plans[FEW_MEMBERS];
    uint32 count = raw_count(object);
    RawCursor cursor = raw_children(object);
    uint32 required = 0;

    for (uint32 i = 0; i < count; i++)
    {
        const SchemaPlan *plan = named_plan(check, raw_next_key(&cursor), &required);

        plans[i] = plan ? plan : check->rest;
        __builtin_prefetch(plans[i]);
    }
    if (required != check->required_count)
        return false;
    for (uint32 i = 0; i < count; i++)
        if (!plan_admits_next(plans[i], plans[i]->passing, &cursor, run))
            return false;
    return true;
}

static pg_noinline bool
searched_members_pass(const ObjectCheck *check, RawValue object, Run *run)
{
    for (uint32 id = 0; id < check->names.count; id++)
    {
        RawValue value = raw_member(object, name_span(&check->names.names[id]));
        const Member *member = &check->members[id];

        if (value.type == RAW_ABSENT ? member->required
                                     : member->plan && !plan_admits(member->plan, value, run))
            return false;
    }
    return true;
}

static inline bool
unshaped_object_passes(const ObjectCheck *check, RawValue object, Run *run)
{
    if (!key_set_is_admitted(check, object, run))
        return false;
    if (check->pattern_count == 0 && check->key_plan == NULL && raw_count(object) <= FEW_MEMBERS)
        return few_named_members_pass(check, object, run);
    if (raw_count(object) > check->most_read)
        return searched_members_pass(check, object, run);
    return any_members_pass(check, object, run);
}

static ShapeKind
find_steps(const ObjectCheck *check, RawValue object, Step *steps, Run *run)
{
    RawCursor keys = raw_children(object);
    ShapeKind kind = SHAPE_PLAIN;
    uint32 required = 0;

    for (uint32 at = 0; at < raw_count(object); at++)
    {
        Span key = raw_next_key(&keys);
        const SchemaPlan *plan = named_plan(check, key, &required);

        for (uint32 i = 0; i < check->pattern_count; i++)
        {
            const SchemaPlan *other = check->patterns[i].plan;

            if (!string_matches(key, check->patterns[i].pattern, run))
                continue;
            if (plan == NULL || plan_is_idle(plan))
                plan = other;
            else if (other != plan && !plan_is_idle(other))
                kind = SHAPE_OVERLAPPING;
        }
        if (plan == NULL)
            plan = check->rest;
        if (plan->refuses_all || !key_is_admitted(check, key, run))
            return SHAPE_REFUSED;
        steps[at] = (Step){plan, plan->passing};
    }
    return required == check->required_count && key_set_is_admitted(check, object, run) ? kind
                                                                                        : SHAPE_REFUSED;
}

/* Nothing is allocated or linked until all that can raise an error has been done. */
static pg_noinline void
learn_shape(const ObjectCheck *check, Shape **place, RawValue object, Run *run)
{
    SchemaProgram *program = run->program;
    Step steps[MAX_SHAPE_KEYS];
    Span entries = raw_key_entries(object);
    RawCursor values = raw_values(object);
    uint32 step_count;
    ShapeKind kind;
    Shape *shape;
    size_t size;
    char *keys;

    /* A rule in propertyNames can judge the same key differently in another run, as through $root. */
    if (values.offset > MAX_SHAPE_TEXT || (program->rules_vary && (check->key_plan || check->key_check)))
        return;
    schema_check_depth();
    kind = find_steps(check, object, steps, run);
    step_count = kind == SHAPE_PLAIN ? raw_count(object) : 0;
    while (step_count > 0 && plan_is_idle(steps[step_count - 1].plan))
        step_count--;

    size = offsetof(Shape, steps) + step_count * sizeof(Step) + entries.len + values.offset;
    shape = program_alloc(program, size);
    keys = (char *) &shape->steps[step_count];
    *shape = (Shape){raw_key_signature(object), NULL, keys, values.offset, (uint16) step_count, kind};
    memcpy(shape->steps, steps, step_count * sizeof(Step));
    memcpy(keys, entries.data, entries.len);
    memcpy(keys + entries.len, values.base, values.offset);
    program->room_for_shapes -= Min(program->room_for_shapes, GetMemoryChunkSpace(shape));
    *place = shape;
}

/* The signatures are equal, so the counts are, and nothing outside the object is read. */
static pg_attribute_always_inline bool
has_shape(RawValue object, const Shape *shape)
{
    Span entries = raw_key_entries(object);

    return text_same(entries.data, shape->keys, entries.len) &&
           text_same(raw_children(object).base, shape->keys + entries.len, shape->text_len);
}

static pg_attribute_always_inline bool
steps_pass(const Shape *shape, RawValue object, Run *run)
{
    RawCursor values = raw_children(object);
    const Step *end = shape->steps + shape->step_count;

    values.entry += raw_count(object) * sizeof(JEntry);
    values.offset = shape->text_len;
    for (const Step *step = shape->steps; step < end; step++)
        if (!plan_admits_next(step->plan, step->passing, &values, run))
            return false;
    return true;
}

NESTING_CHECK(run_object, Min(CONTAINER_STEPS, ((const ObjectCheck *) check)->most_read))
{
    ObjectCheck *members = (ObjectCheck *) unconstify(Check *, check);
    RawValue object = {data, len, RAW_OBJECT};
    uint64 signature;
    Shape **place;
    int tried = 0;

    if (raw_count(object) == 0)
        return key_set_is_admitted(members, object, run);
    if (members->shape_luck < WORST_LUCK)
    {
        if (--members->shape_luck < WORST_LUCK - OBJECTS_WITHOUT_SHAPES)
            members->shape_luck = 0;
        return unshaped_object_passes(members, object, run);
    }
    signature = raw_key_signature(object);
    place = &members->shapes[signature * UINT64CONST(0x9E3779B97F4A7C15) >> (64 - SHAPE_SLOT_BITS)];
    for (const Shape *shape; (shape = *place) != NULL; place = &(*place)->next, tried++)
    {
        if (likely(shape->signature == signature && has_shape(object, shape)))
        {
            members->shape_luck++;
            if (likely(shape->kind == SHAPE_PLAIN))
                return steps_pass(shape, object, run);
            return shape->kind == SHAPE_OVERLAPPING && unshaped_object_passes(members, object, run);
        }
    }
    if (unlikely(tried < MAX_SHAPES_IN_SLOT && raw_count(object) <= MAX_SHAPE_KEYS &&
                 run->program->room_for_shapes > 0))
        learn_shape(members, place, object, run);
    members->shape_luck--;
    return unshaped_object_passes(members, object, run);
}

/* An object whose keys do not matter. */
NESTING_CHECK(run_map, CONTAINER_STEPS)
{
    const ObjectCheck *members = (const ObjectCheck *) check;
    RawValue object = {data, len, RAW_OBJECT};
    RawCursor values = raw_children(object);

    raw_skip(&values, raw_count(object));
    return range_has(members->size, raw_count(object)) &&
           plan_admits_each(members->rest, values, raw_count(object), run);
}

CheckFunction
object_check_function(const ObjectCheck *check)
{
    return check->names.count + check->pattern_count == 0 && !check->key_plan && !check->key_check
               ? run_map
               : run_object;
}
