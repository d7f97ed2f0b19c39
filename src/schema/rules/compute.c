/* The steps of a path that make new items: arithmetic, .size(), .type() and .keyvalue(). */
#include "postgres.h"

#include "utils/fmgrprotos.h"

#include "compat/numeric.h"
#include "schema/rules/eval.h"
#include "value/json.h"
#include "value/raw_write.h"

#define STEPS_PER_NUMBER 2
#define NUMBER_BYTES_PER_STEP 16

static Numeric
numeric_of(Item item)
{
    return raw_to_jsonb_value(item_raw(item)).val.numeric;
}

static bool
is_one_number(const Sequence *sequence)
{
    return !sequence->failed && sequence->types == ITEM_BIT(ITEM_NUMBER) && !sequence->has_more;
}

static Item
make_number(Eval *eval, Numeric number, Sequence *out)
{
    run_spend(eval->run, STEPS_PER_NUMBER + VARSIZE(number) / NUMBER_BYTES_PER_STEP);
    return sequence_make(out, item_of(raw_of_numeric(NumericGetDatum(number))), eval->run);
}

/* False for an overflow or a division by zero. */
static bool
calculate(Eval *eval, JsonPathItemType type, Item left, Item right, Sequence *out, Item *result)
{
    NumericOperation operation = type == jpiAdd   ? TRY_NUMERIC(add)
                                 : type == jpiSub ? TRY_NUMERIC(sub)
                                 : type == jpiMul ? TRY_NUMERIC(mul)
                                 : type == jpiDiv ? TRY_NUMERIC(div)
                                                  : TRY_NUMERIC(mod);
    /* 1e100000 is stored in a few bytes, but all of its digits are divided. */
    int64 left_bytes = type == jpiMul ? left.len : (int64) raw_number_width(item_raw(left)) / 2;
    int64 right_steps = right.len / NUMBER_BYTES_PER_STEP;
    int64 left_steps = left_bytes / NUMBER_BYTES_PER_STEP;
    NumericFault fault = NO_NUMERIC_FAULT;
    MemoryContext before;
    Numeric number;

    run_spend(eval->run, left_steps + right_steps + (type >= jpiMul ? left_steps * right_steps : 0));
    before = run_enter_scratch(eval->run);
    number = operation(numeric_of(left), numeric_of(right), NUMERIC_FAULT(&fault));
    if (!NUMERIC_FAILED(fault))
        *result = make_number(eval, number, out);
    run_leave_scratch(eval->run, before);
    return !NUMERIC_FAILED(fault);
}

Flow
walk_arithmetic(Eval *eval, const RuleExpr *step, Sequence *out)
{
    Sequence left_room;
    Sequence right_room;
    Sequence *left = eval_operand(eval, &step->left, &left_room);
    bool has_result = false;
    Item result;

    schema_check_depth();
    if (!left->failed)
    {
        Sequence *right = eval_operand(eval, &step->right, &right_room);

        has_result = is_one_number(left) && is_one_number(right) &&
                     calculate(eval, step->type, left->items[0], right->items[0], out, &result);
        sequence_end(right, eval->run);
    }
    sequence_end(left, eval->run);
    return has_result ? walk_made(eval, step, result, out) : FLOW_ERROR;
}

Flow
walk_sign(Eval *eval, const RuleExpr *step, Sequence *out)
{
    Sequence room;
    Sequence *numbers = eval_operand(eval, &step->left, &room);
    Flow flow = numbers->failed ? FLOW_ERROR : FLOW_ON;

    for (uint32 i = 0; i < numbers->count && flow == FLOW_ON; i++)
    {
        Item item = numbers->items[i];
        MemoryContext before;
        Datum number;

        if (item.type != ITEM_NUMBER)
        {
            run_spend(eval->run, 1);
            flow = out->want == WANT_ANY && step->next == NULL ? FLOW_ON : FLOW_ERROR;
            continue;
        }
        before = run_enter_scratch(eval->run);
        number = NumericGetDatum(numeric_of(item));
        if (step->type == jpiMinus)
            number = DirectFunctionCall1(numeric_uminus, number);
        item = make_number(eval, DatumGetNumeric(number), out);
        run_leave_scratch(eval->run, before);
        flow = walk_made(eval, step, item, out);
    }
    sequence_end(numbers, eval->run);
    return flow;
}

Flow
walk_integer(Eval *eval, const RuleExpr *step, int64 integer, Sequence *out)
{
    uint32 room[RAW_INTEGER_BYTES / sizeof(uint32)];
    size_t size = raw_store_integer((char *) room, (uint64) (integer < 0 ? -integer : integer), integer < 0);

    return walk_made(eval, step, sequence_make(out, (Item){(char *) room, size, ITEM_NUMBER}, eval->run),
                     out);
}

Flow
walk_type(Eval *eval, const RuleExpr *step, Item item, Sequence *out)
{
    static const char *const names[] = {
        [ITEM_NULL] = "null",
        [ITEM_BOOLEAN] = "boolean",
        [ITEM_NUMBER] = "number",
        [ITEM_STRING] = "string",
        [ITEM_ARRAY] = "array",
        [ITEM_OBJECT] = "object",
        [ITEM_DATE] = "date",
        [ITEM_TIMESTAMP] = "timestamp without time zone",
        [ITEM_ZONED_TIMESTAMP] = "timestamp with time zone",
        [ITEM_TIME] = "time without time zone",
        [ITEM_ZONED_TIME] = "time with time zone",
    };
    Item name = {names[item.type], strlen(names[item.type]), ITEM_STRING};

    return walk_made(eval, step, sequence_make(out, name, eval->run), out);
}

static pg_noinline Item
make_pair(Eval *eval, int64 id, Span key, RawValue value, Sequence *out)
{
    MemoryContext before = run_enter_scratch(eval->run);
    RawWriter writer = raw_begin_document(RAW_OBJECT, 3, 64 + key.len + value.len);
    JsonbValue converted = raw_to_jsonb_value(value);
    Item pair;

    run_spend(eval->run, 8 + (int64) (key.len + value.len) / BYTES_PER_STEP);
    raw_write_string(&writer, span_of_cstring("id"));
    raw_write_string(&writer, span_of_cstring("key"));
    raw_write_string(&writer, span_of_cstring("value"));
    raw_write_integer(&writer, id);
    raw_write_string(&writer, key);
    raw_write_value(&writer, &converted);
    pair = sequence_make(out, item_of(raw_of_jsonb(raw_end_document(&writer))), eval->run);
    run_leave_scratch(eval->run, before);
    return pair;
}

Flow
walk_pairs(Eval *eval, const RuleExpr *step, RawValue object, Sequence *out)
{
    const char *outer = eval->base;
    int64 outer_id = eval->base_id;
    int64 id = outer_id + (int64) ((uintptr_t) object.data - (uintptr_t) outer);
    RawCursor keys = raw_children(object);
    RawCursor values = raw_values(object);
    Flow flow = FLOW_ON;

    for (uint32 left = raw_count(object); left > 0 && flow == FLOW_ON; left--)
    {
        Item pair = make_pair(eval, id, raw_next_key(&keys), raw_next(&values), out);

        eval->base = pair.data;
        eval->base_id = IDS_PER_BASE * (2 + eval->objects_made++);
        flow = walk_made(eval, step, pair, out);
    }
    eval->base = outer;
    eval->base_id = outer_id;
    return flow;
}

/* Drops the fraction. False unless what is left fits 32 bits. */
static bool
index_of(Eval *eval, Item number, int64 *index)
{
    MemoryContext before;
    NumericFault fault = NO_NUMERIC_FAULT;
    Datum whole;

    run_spend(eval->run, 1 + number.len / BYTES_PER_STEP);
    before = run_enter_scratch(eval->run);
    whole = DirectFunctionCall2(numeric_trunc, NumericGetDatum(numeric_of(number)), Int32GetDatum(0));
    *index = TRY_NUMERIC(int4)(DatumGetNumeric(whole), NUMERIC_FAULT(&fault));
    run_leave_scratch(eval->run, before);
    return !NUMERIC_FAILED(fault);
}

bool
eval_index(Eval *eval, const Operand *operand, int64 *index)
{
    Sequence room;
    Sequence *found = eval_operand(eval, operand, &room);
    bool is_index = is_one_number(found) && index_of(eval, found->items[0], index);

    sequence_end(found, eval->run);
    return is_index;
}
