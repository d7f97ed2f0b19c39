/* enum and const. */
#include "postgres.h"

#include "schema/plan/plan.h"

typedef struct ValuesCheck
{
    Check base;
    const ValueSet *set;
    Tag tag;
} ValuesCheck;

typedef struct WordsCheck
{
    Check base;
    NameTable words;
} WordsCheck;

static bool
run_values(const Check *check, const char *data, uint32 len, Run *run)
{
    const ValuesCheck *values = (const ValuesCheck *) check;

    run_spend(run, len / 8);
    return value_set_find_other(values->set, raw_of_tag(values->tag, data, len)) >= 0;
}

static bool
run_numbers(const Check *check, const char *data, uint32 len, Run *run)
{
    return *value_set_slot(((const ValuesCheck *) check)->set, (RawValue){data, len, RAW_NUMBER}) != 0;
}

static bool
run_words(const Check *check, const char *data, uint32 len, Run *run)
{
    return names_find(&((const WordsCheck *) check)->words, span_of(data, len)) != NULL;
}

static bool
run_word(const Check *check, const char *data, uint32 len, Run *run)
{
    const HashedName *word = ((const WordsCheck *) check)->words.names;

    return len == word->len && text_same(data, word->data, len);
}

const Check *
check_values(Planner *planner, const ValueSet *set, Tag tag)
{
    ValuesCheck *values;

    if (tag == TAG_STRING)
    {
        WordsCheck *words = CHECK_NEW(planner, WordsCheck, set->strings.count == 1 ? run_word : run_words);

        words->words = set->strings;
        return &words->base;
    }
    if (tag == TAG_FALSE || tag == TAG_TRUE || tag == TAG_NULL)
        return NULL;
    if (tag == TAG_NUMBER && set->count == 1)
        return check_one_number(planner, set->values[0]);
    values = CHECK_NEW(planner, ValuesCheck, tag == TAG_NUMBER ? run_numbers : run_values);
    values->set = set;
    values->tag = tag;
    return &values->base;
}
