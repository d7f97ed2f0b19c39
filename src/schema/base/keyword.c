/* Finding a keyword by its name. */
#include "postgres.h"

#include "schema/base/keyword.h"
#include "value/raw.h"

typedef struct KeywordFacts
{
    Span name;
    SchemaDraft first;
    SchemaDraft last;
    Vocabulary vocabulary;
    Holds holds;
} KeywordFacts;

#define KEYWORD_FACTS(name, text, first, last, vocabulary, holds)                                            \
    {{text, sizeof(text) - 1}, DRAFT_##first, DRAFT_##last, VOCABULARY_##vocabulary, HOLDS_##holds},

static const KeywordFacts facts[] = {KEYWORDS(KEYWORD_FACTS)};

const char *
keyword_name(Keyword keyword)
{
    return facts[keyword].name.data;
}

Holds
keyword_holds(Keyword keyword)
{
    return facts[keyword].holds;
}

static int
compare_name(const void *key, const void *entry)
{
    return raw_key_order(*(const Span *) key, ((const KeywordFacts *) entry)->name);
}

Keyword
keyword_find(Span key, const Dialect *dialect)
{
    const KeywordFacts *found = bsearch(&key, facts, KEYWORD_COUNT, sizeof *facts, compare_name);

    if (found == NULL || dialect->draft < found->first || dialect->draft > found->last ||
        !(dialect->vocabularies & found->vocabulary))
        return KEYWORD_COUNT;
    return (Keyword) (found - facts);
}
